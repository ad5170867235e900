import { useEffect, useEffectEvent, useState } from "react";
import { useJob } from "../api/jobs";
import { useRole } from "../api/queries";
import type { Uploaded } from "../api/upload";
import { FileField } from "../ui/FileField";
import { Failure, Notice, Panel } from "../ui/layout";
import { JobProgress } from "../ui/Progress";
import { Review } from "./Review";
import { Stored } from "./summaries";
import type { Imported } from "./types";
import { words } from "./words";

/** From a dropped file, by way of a preview, to what was stored. A viewer is shown nothing. */
export function ImportFile({ onImported }: { onImported: () => void }) {
  const [file, setFile] = useState<Uploaded>();
  const [jobId, setJobId] = useState<string>();
  const { job, result, error, isRunning } = useJob<Imported>(jobId);
  const announce = useEffectEvent(onImported);
  useEffect(() => {
    if (result) announce();
  }, [result]);

  function choose(chosen?: Uploaded) {
    setFile(chosen);
    setJobId(undefined);
  }

  if (!useRole().isOperator) return null;
  return (
    <Panel title={words.title} className="import">
      {file && jobId && result ? (
        <div className="body">
          <Notice tone="info">{words.imported(file.name)}</Notice>
          <Stored job={jobId} result={result} />
          <div className="row">
            <button onClick={() => choose()}>{words.another}</button>
          </div>
        </div>
      ) : (
        <div className="body">
          <fieldset disabled={isRunning}>
            <FileField label={words.file} hint={words.hint} file={file} onChange={choose} />
            {file && <Review href={file.href} onStart={({ jobID }) => setJobId(jobID)} />}
          </fieldset>
          {isRunning && <JobProgress job={job} />}
          <Failure error={error} />
        </div>
      )}
    </Panel>
  );
}
