import { usePages } from "../api/queries";
import type { Alarm } from "../api/types";
import { useSite } from "../live/context";
import { Loaded, More, Page, Panel } from "../ui/layout";
import { ActiveAlarms, AlarmList, PAGE } from "./AlarmList";
import { words } from "./words";

export function AlarmsView() {
  const { site } = useSite();
  const closed = usePages<Alarm>("alarms", `/sites/${site.id}/alarms?state=closed`, PAGE);
  return (
    <Page title={words.title}>
      <ActiveAlarms detailed />
      <Panel title={words.closed}>
        <Loaded query={closed}>
          {(alarms) => <AlarmList alarms={alarms} none={words.noneClosed} detailed />}
        </Loaded>
        {closed.hasNextPage && <More onClick={closed.fetchNextPage} />}
      </Panel>
    </Page>
  );
}
