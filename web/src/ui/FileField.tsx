import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { type Uploaded, uploadFile } from "../api/upload";
import { t } from "../text";
import { FileDrop } from "./FileDrop";
import { Icon, IconButton } from "./Icon";
import { Failure } from "./layout";
import { Progress } from "./Progress";

interface Props {
  label: string;
  hint?: string;
  file: { name: string } | undefined;
  onChange: (file: Uploaded | undefined) => void;
}

/** Uploads a file as soon as it is chosen. Its form cannot be sent until that is done. */
export function FileField({ label, hint, file, onChange }: Props) {
  const [share, setShare] = useState(0);
  const upload = useMutation({
    mutationFn: (chosen: File) => uploadFile(chosen, setShare),
    onSuccess: (sent) => onChange(sent),
  });
  if (upload.isPending) {
    const waiting = t.uploading(upload.variables.name);
    return (
      <div className="chosen">
        <Progress label={waiting} share={share} />
        <input className="unseen" aria-label={waiting} ref={(input) => input?.setCustomValidity(waiting)} />
      </div>
    );
  }
  if (file) {
    return (
      <div className="chosen">
        <Icon name="file" />
        <strong>{file.name}</strong>
        <IconButton name="cross" label={`${t.remove} ${file.name}`} onClick={() => onChange(undefined)} />
      </div>
    );
  }
  return (
    <>
      <FileDrop label={label} hint={hint} onFile={upload.mutate} />
      <Failure error={upload.error} />
    </>
  );
}
