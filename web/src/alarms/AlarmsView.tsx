import { MAX_ALARMS, useAlarms } from "../api/queries";
import { type Alarm, rank } from "../api/types";
import { useSite } from "../live/context";
import { Empty, Loaded, Panel } from "../ui/layout";
import { AlarmCard } from "./AlarmCard";
import { words } from "./words";

const byUrgency = (a: Alarm, b: Alarm) =>
  Number(b.state === "open") - Number(a.state === "open") || rank(b.grade) - rank(a.grade) || b.id - a.id;

export function AlarmList({ state, detailed }: { state: "active" | "closed"; detailed: boolean }) {
  const { site } = useSite();
  const alarms = useAlarms(site.id, state);
  const isActive = state === "active";
  return (
    <Panel
      title={words[state]}
      className={`alarms ${detailed ? "detailed" : ""}`}
      tools={<span className="quiet">{alarms.data?.items.length || ""}</span>}
    >
      <Loaded query={alarms}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>{isActive ? words.noneActive : words.noneClosed}</Empty>
          ) : (
            <ul className="scroll">
              {(isActive ? items.toSorted(byUrgency) : items).map((alarm) => (
                <AlarmCard key={alarm.id} alarm={alarm} detailed={detailed} />
              ))}
              {items.length === MAX_ALARMS && <li className="empty">{words.capped(MAX_ALARMS)}</li>}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}

export const AlarmsView = () => (
  <main className="page">
    <h1 className="unseen">{words.active}</h1>
    <AlarmList state="active" detailed />
    <AlarmList state="closed" detailed />
  </main>
);
