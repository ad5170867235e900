import { useMutation } from "@tanstack/react-query";
import { type ComponentProps, type ReactNode, useId } from "react";
import { t } from "../text";
import { Failure } from "./layout";

const TIME_ZONES = ["UTC", ...Intl.supportedValuesOf("timeZone")];

export const text = (form: FormData, name: string) => (form.get(name) as string | null) ?? "";

export const number = (form: FormData, name: string) =>
  text(form, name) === "" ? null : Number(text(form, name));

interface FormProps {
  submit: string;
  /** What it throws is shown, and what was typed stays. */
  onSubmit: (form: FormData) => Promise<void>;
  onCancel?: () => void;
  children: ReactNode;
}

export function Form({ submit, onSubmit, onCancel, children }: FormProps) {
  const sending = useMutation({ mutationFn: onSubmit });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        sending.mutate(new FormData(event.currentTarget));
      }}
    >
      {children}
      <Failure error={sending.error} />
      <div className="row">
        <button className="primary" disabled={sending.isPending}>
          {submit}
        </button>
        {onCancel && (
          <button type="button" onClick={onCancel}>
            {t.cancel}
          </button>
        )}
      </div>
    </form>
  );
}

export function Input({ label, hint, ...input }: ComponentProps<"input"> & { label: string; hint?: string }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input id={id} autoComplete="off" aria-describedby={hint && `${id}-hint`} {...input} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Select({ label, ...select }: ComponentProps<"select"> & { label: string }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} {...select} />
    </div>
  );
}

export const IdInput = ({ label }: { label: string }) => (
  <Input
    label={label}
    hint={t.sites.idHint}
    name="id"
    required
    maxLength={64}
    pattern="[A-Za-z0-9][A-Za-z0-9_.:\-]*"
    autoCapitalize="none"
  />
);

/** `current` is listed too, since browsers know some zones by an older name only. */
export function TimeZoneOptions({ current }: { current: string | null }) {
  return [...new Set(current ? [current, ...TIME_ZONES] : TIME_ZONES)].map((zone) => (
    <option key={zone}>{zone}</option>
  ));
}

interface ChoiceProps<Value> {
  label: string;
  options: [Value, string][];
  value: Value;
  onChange: (value: Value) => void;
}

export function Choice<Value>({ label, options, value, onChange }: ChoiceProps<Value>) {
  return (
    <div className="choice" role="group" aria-label={label}>
      {options.map(([option, name]) => (
        <button key={name} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {name}
        </button>
      ))}
    </div>
  );
}
