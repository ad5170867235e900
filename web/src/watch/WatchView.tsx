import { useState } from "react";
import { AlarmList } from "../alarms/AlarmsView";
import { useSite } from "../live/context";
import { bands } from "../map/bands";
import { MapPanel } from "../map/MapPanel";
import { Charts } from "./Charts";
import { LatestReadings } from "./LatestReadings";
import { Legend } from "./Legend";
import { Worst } from "./Worst";

export function WatchView() {
  const [heightM, onHeight] = useState(1.5);
  const { site } = useSite();
  const [selected, setSelected] = useState<string | null>(null);
  return (
    <main className="watch">
      <div className="side">
        <Worst band={bands(site, heightM).name} onShow={setSelected} />
        <AlarmList state="active" detailed={false} />
      </div>
      <MapPanel heightM={heightM} onHeight={onHeight} selected={selected} onSelect={setSelected} />
      <Legend />
      <Charts />
      <LatestReadings />
    </main>
  );
}
