import { Page } from "../ui/layout";
import { FilesPanel } from "./FilesPanel";
import { PeriodPanel, usePeriod } from "./PeriodPanel";
import { ReportList } from "./ReportList";
import { ReportPanel } from "./ReportPanel";
import { words } from "./words";

export function HandoverView() {
  const chosen = usePeriod();
  return (
    <Page title={words.title} className="handover">
      <PeriodPanel {...chosen} />
      <ReportPanel period={chosen.period} />
      <FilesPanel period={chosen.period} />
      <ReportList />
    </Page>
  );
}
