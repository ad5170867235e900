import { MAX_ALARMS, useAlarms } from "../api/queries";
import { type Alarm, rank } from "../api/types";
import { useSite } from "../live/context";
import { t } from "../text";
import { Empty, Loaded, Panel } from "../ui/layout";
import { AlarmCard } from "./AlarmCard";

const byUrgency = (a: Alarm, b: Alarm) =>
  Number(b.state === "open") - Number(a.state === "open") || rank(b.grade) - rank(a.grade) || b.id - a.id;

export function AlarmList({ state, detailed }: { state: "active" | "closed"; detailed: boolean }) {
  const { site } = useSite();
  const alarms = useAlarms(site.id, state);
  const isActive = state === "active";
  return (
    <Panel
      title={t.alarms[state]}
      className={`alarms ${detailed ? "detailed" : ""}`}
      tools={<span className="quiet">{alarms.data?.items.length || ""}</span>}
    >
      <Loaded query={alarms}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>{isActive ? t.alarms.noneActive : t.alarms.noneClosed}</Empty>
          ) : (
            <ul className="scroll">
              {(isActive ? items.toSorted(byUrgency) : items).map((alarm) => (
                <AlarmCard key={alarm.id} alarm={alarm} detailed={detailed} />
              ))}
              {items.length === MAX_ALARMS && <li className="empty">{t.alarms.capped(MAX_ALARMS)}</li>}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}

export const AlarmsView = () => (
  <main className="page">
    <AlarmList state="active" detailed />
    <AlarmList state="closed" detailed />
  </main>
);
