import "./handover.css";
import { FilesPanel } from "./FilesPanel";
import { PeriodPanel, usePeriod } from "./PeriodPanel";
import { ReportList } from "./ReportList";
import { ReportPanel } from "./ReportPanel";
import { words } from "./words";

export function HandoverView() {
  const chosen = usePeriod();
  return (
    <main className="page handover">
      <h1 className="unseen">{words.title}</h1>
      <PeriodPanel {...chosen} />
      <ReportPanel period={chosen.period} />
      <FilesPanel period={chosen.period} />
      <ReportList />
    </main>
  );
}
