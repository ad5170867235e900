import { useState } from "react";
import { dateAndTime, fromLocal } from "../text/format";
import { Input, text, Tick } from "../ui/form";
import { useTimeZone } from "../ui/time";

/** A time, "always", or nothing if neither was given. */
export function readStart(form: FormData, name: string, timeZone: string) {
  if (form.has(`${name}.always`)) return "always";
  const [typed, saved] = [text(form, `${name}.from`), text(form, `${name}.saved`)];
  if (!typed) return undefined;
  // The field shows no milliseconds, nor which of an autumn night's two equal hours is meant.
  const isUntouched =
    saved && Date.parse(`${typed}Z`) === Date.parse(`${dateAndTime(saved, timeZone, "T")}Z`);
  return isUntouched ? saved : fromLocal(typed, timeZone);
}

interface Props {
  name: string;
  label: (zone: string) => string;
  hint: string;
  /** The label of a box that stands for "always". Without it there is no box. */
  always?: string;
  /** As `readStart` gives it. */
  start?: string;
}

/** From when a figure or a calibration holds. */
export function HoldsFrom({ name, label, hint, always, start }: Props) {
  const zone = useTimeZone();
  const [isAlways, setAlways] = useState(start === "always");
  const saved = start === "always" ? undefined : start;
  return (
    <div className="field">
      <input type="hidden" name={`${name}.saved`} value={saved ?? ""} />
      <Input
        label={label(zone)}
        hint={isAlways ? undefined : hint}
        name={`${name}.from`}
        type="datetime-local"
        step={1}
        disabled={isAlways}
        defaultValue={saved && dateAndTime(saved, zone, "T")}
      />
      {always && (
        <Tick
          label={always}
          name={`${name}.always`}
          checked={isAlways}
          onChange={({ target }) => setAlways(target.checked)}
        />
      )}
    </div>
  );
}
