import { type ReactNode, useState } from "react";
import { get, refresh, request } from "../api/client";
import type { Device, Schemas } from "../api/types";
import { Differences } from "../grading/Differences";
import { changesOf } from "../settings/changes";
import { Conflicts, useChanges } from "../settings/Conflicts";
import { Dialog } from "../ui/Dialog";
import { Form, Checkbox } from "../ui/form";
import { Notice } from "../ui/layout";
import { bringIntoView } from "../ui/scrolling";
import { words as form } from "./formWords";

const words = form.effect;
const DEFAULTS = { t90_s: 30 };

interface FormValues {
  /** `typed` has the form's settings, and `opened` the same settings when the form was opened. */
  typed: object;
  opened?: object;
  /** When changed sensor figures take effect: a time, or "always". The default is now. */
  appliesFrom?: string;
}

interface Props {
  device: Device;
  label: string;
  title?: string;
  submit: string;
  wide?: boolean;
  read: (opened: Device, form: FormData) => FormValues;
  children: (opened: Device) => ReactNode;
}

/** A button that opens a form for some of a device's settings. */
export function ChangeDevice(props: Props) {
  const [opened, open] = useState<Device>();
  const { device, label, title = label, wide } = props;
  const close = () => open(undefined);
  return (
    <>
      <button type="button" onClick={() => open(device)}>
        {label}
      </button>
      {opened && (
        <Dialog title={title} className={wide ? "wide" : ""} onClose={close}>
          <ChangeForm {...props} device={opened} onClose={close} />
        </Dialog>
      )}
    </>
  );
}

/** A change that would alter stored grades is saved only once the user has seen how many. */
function ChangeForm({ device, submit, read, children, onClose }: Props & { onClose: () => void }) {
  const { resolved, send, conflicts } = useChanges(
    () => get("/devices/{device}", { device: device.id }),
    DEFAULTS,
  );
  const [shown, show] = useState<{ key: string; effect: Schemas["ChangeEffect"] }>();

  async function save(data: FormData) {
    const { typed, opened = device, appliesFrom } = read(device, data);
    const changes = changesOf(opened, typed);
    const params = { device: device.id, applies_from: appliesFrom };
    const key = JSON.stringify([resolved(changes, data), params]);
    if (shown?.key !== key) {
      show(undefined);
      const effect = await send(changes, data, (body) =>
        request("POST", "/devices/{device}/dry-run", { ...params, body }),
      );
      if (effect.milder + effect.worse > 0 || !effect.complete) {
        show({ key, effect });
        return;
      }
    }
    await send(changes, data, (body) => request("PATCH", "/devices/{device}", { ...params, body }));
    await refresh("devices");
    onClose();
  }

  return (
    <Form submit={shown ? words.save : submit} isDestructive={!!shown} onSubmit={save} onCancel={onClose}>
      <div className="stack" onChange={() => show(undefined)}>
        {children(device)}
        <Conflicts conflicts={conflicts} />
      </div>
      {shown && <StoredReadings key={shown.key} {...shown.effect} />}
    </Form>
  );
}

function StoredReadings(effect: Schemas["ChangeEffect"]) {
  const { readings, complete, milder, worse, newly_safe } = effect;
  return (
    <section className="inset stored-readings" aria-label={words.title} ref={bringIntoView}>
      <strong role="status">{words.changes(milder + worse, complete)}</strong>
      {milder > 0 && <Notice tone="error">{words.milder(milder, newly_safe)}</Notice>}
      {!complete && <Notice tone="warning">{words.incomplete(readings)}</Notice>}
      <Differences {...effect} legend={words.legend} />
      <Checkbox label={milder > 0 ? words.confirmMilder : words.confirm} required />
    </section>
  );
}
