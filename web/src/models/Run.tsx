import { useMutation } from "@tanstack/react-query";
import { dismissJob, isUnfinished, type Job, jobFile, useJob } from "../api/jobs";
import { useRole } from "../api/queries";
import { said } from "../text/said";
import { Ask } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { Empty, Failure, Panel } from "../ui/layout";
import { JobProgress } from "../ui/Progress";
import { DateAndTime } from "../ui/time";
import { Report } from "./Report";
import type { Spec } from "./spec";
import { words } from "./words";

type Result = Record<string, unknown> & { files: string[] };

/** The button that started the run may lie far down a long form. */
export const reveal = (element: HTMLElement | null) => element?.closest("main")?.scrollTo({ top: 0 });

export function Run({ id, spec }: { id: string; spec: Spec }) {
  const { job, result, error, isRunning } = useJob<Result>(id);
  const isDone = job?.status === "successful" && result;
  const tools = job && (
    <span className="row">
      <span className="quiet">
        <DateAndTime time={job.created} />
      </span>
      {isDone && (
        <a className="button" href={jobFile(id, "report.html")} target="_blank">
          {words.report}
        </a>
      )}
      <Dismiss job={job} />
    </span>
  );
  return (
    <Panel title={words.result} tools={tools} className="run">
      <div className="body" ref={reveal}>
        {isRunning && <JobProgress job={job} />}
        <Failure error={error} />
        {job?.status === "dismissed" && <Empty>{words.stopped}</Empty>}
        {isDone && (
          <>
            <div className="row" role="group" aria-label={words.downloads}>
              {result.files.map((name) => (
                <a
                  key={name}
                  className="button"
                  href={jobFile(id, name)}
                  download
                  title={said(spec.outputs[name]?.description ?? "")}
                >
                  <Icon name="download" />
                  {name}
                </a>
              ))}
            </div>
            <Report job={id} />
          </>
        )}
      </div>
    </Panel>
  );
}

export function Dismiss({ job }: { job: Job }) {
  const stop = useMutation({ mutationFn: dismissJob });
  if (!useRole().isOperator || job.status === "dismissed") return null;
  return isUnfinished(job) ? (
    <>
      <Failure error={stop.error} />
      <button disabled={stop.isPending} onClick={() => stop.mutate(job.jobID)}>
        {words.stop}
      </button>
    </>
  ) : (
    <Ask
      label={words.delete}
      title={words.deleteRun}
      submit={words.delete}
      onSubmit={() => dismissJob(job.jobID)}
    >
      <p>{words.deleteDetail}</p>
    </Ask>
  );
}
