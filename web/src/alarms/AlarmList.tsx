import { useState } from "react";
import { useActiveAlarms } from "../api/queries";
import { type Alarm, rank } from "../api/types";
import { useSite } from "../live/context";
import { Empty, Loaded, More, Panel } from "../ui/layout";
import { AlarmCard } from "./AlarmCard";
import { words } from "./words";

export const PAGE = 50;

const byUrgency = (a: Alarm, b: Alarm) =>
  Number(b.state === "open") - Number(a.state === "open") ||
  rank(b.grade) - rank(a.grade) ||
  Number(b.kind === "gas") - Number(a.kind === "gas") ||
  b.id - a.id;

export const AlarmList = ({
  alarms,
  none,
  detailed,
}: {
  alarms: Alarm[];
  none: string;
  detailed: boolean;
}) =>
  alarms.length === 0 ? (
    <Empty>{none}</Empty>
  ) : (
    <ul className={detailed ? "detailed" : "scroll"}>
      {alarms.map((alarm) => (
        <AlarmCard key={alarm.id} alarm={alarm} detailed={detailed} />
      ))}
    </ul>
  );

export function ActiveAlarms({ detailed }: { detailed: boolean }) {
  const active = useActiveAlarms(useSite().site.id);
  const [shown, setShown] = useState(PAGE);
  const count = active.data?.items.length ?? 0;
  return (
    <Panel title={words.active} className="alarms" tools={<span className="quiet">{count || ""}</span>}>
      <Loaded query={active}>
        {({ items }) => (
          <AlarmList
            alarms={items.toSorted(byUrgency).slice(0, shown)}
            none={words.noneActive}
            detailed={detailed}
          />
        )}
      </Loaded>
      {count > shown && <More onClick={() => setShown(shown + PAGE)} />}
    </Panel>
  );
}
