import { t } from "../text";
import { API, OWN_PAGE, refusal } from "./client";

export interface Uploaded {
  href: string;
  name: string;
  bytes: number;
}

/** Give its `href` to a job. Unlike `fetch`, XMLHttpRequest tells what share has been sent. */
export function uploadFile(file: File, onProgress?: (share: number) => void) {
  const form = new FormData();
  form.append("file", file);
  return new Promise<Uploaded>((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", `${API}/files`);
    call.setRequestHeader(...OWN_PAGE);
    call.responseType = "json";
    call.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    call.onerror = () => reject(new Error(t.errors.unreachable));
    call.onload = () => {
      if (call.status === 201) resolve(call.response as Uploaded);
      else reject(refusal(call.status, call.response));
    };
    call.send(form);
  });
}
