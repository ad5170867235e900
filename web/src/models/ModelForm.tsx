import { useState } from "react";
import { Refusal } from "../api/client";
import { type Job, startJob } from "../api/jobs";
import { OPTIONS } from "../imports/types";
import { said } from "../text/said";
import { Form } from "../ui/form";
import { useTimeZone } from "../ui/time";
import type { Inputs } from "./given";
import { readValue } from "./reading";
import { SchemaField } from "./SchemaField";
import { labelOf, type Spec } from "./spec";
import { words } from "./words";

// What every model inherits, and few runs need.
const FILE_OPTIONS: string[] = ["units", ...OPTIONS];
const SEED = "seed";
const FEWEST_SHOWN = 4;

type Fields = [string, Spec["inputs"][string]][];

/** Specs list what matters most first, so the first few and all up to the last required one are shown. */
function sorted(inputs: Fields) {
  const own = inputs.filter(([name]) => name !== SEED && !FILE_OPTIONS.includes(name));
  const shown = Math.max(FEWEST_SHOWN, own.findLastIndex(([, { minOccurs }]) => minOccurs > 0) + 1);
  return {
    main: own.slice(0, shown),
    more: [...own.slice(shown), ...inputs.filter(([name]) => name === SEED)],
    files: inputs.filter(([name]) => FILE_OPTIONS.includes(name)),
  };
}

const focus = (element: HTMLElement | null) => element?.focus();

interface Props {
  spec: Spec;
  /** What the fields hold at first. */
  given?: Inputs;
  onStart: (job: Job) => void;
}

export function ModelForm({ spec, given, onStart }: Props) {
  const zone = useTimeZone();
  const [problems, setProblems] = useState<[string, string][]>([]);
  const all = Object.entries(spec.inputs);
  const { main, more, files } = sorted(all);

  async function run(form: FormData) {
    setProblems([]);
    try {
      const inputs = Object.fromEntries(
        all.map(([name, { schema }]) => [name, readValue(form, schema, name, zone)]),
      );
      const missing = all.filter(([name, { minOccurs }]) => minOccurs > 0 && inputs[name] === undefined);
      if (missing.length)
        throw new Refusal(words.mend, Object.fromEntries(missing.map(([name]) => [name, words.needed])));
      onStart(await startJob(`/ogc/processes/${spec.id}/execution`, { inputs }));
    } catch (error) {
      if (error instanceof Refusal) setProblems(Object.entries(error.problems));
      throw error;
    }
  }

  const problemOf = (name: string) =>
    problems
      .filter(([path]) => path.split(".")[0] === name)
      .map(([path, why]) => (path === name ? said(why) : `${path}: ${said(why)}`))
      .join("; ");
  const fields = (inputs: Fields) =>
    inputs.map(([name, { schema, minOccurs }]) => (
      <SchemaField
        key={name}
        schema={schema}
        path={name}
        label={labelOf(name, schema)}
        required={minOccurs > 0}
        problem={problemOf(name)}
        given={given?.[name]}
      />
    ));
  const folded = (title: string, inputs: Fields) =>
    inputs.length > 0 && (
      <details
        open={inputs.some(([name]) => given?.[name] != null)}
        ref={(details) => {
          if (details && inputs.some(([name]) => problemOf(name))) details.open = true;
        }}
      >
        <summary>{title}</summary>
        <div className="stack">{fields(inputs)}</div>
      </details>
    );
  return (
    <Form submit={words.run} onSubmit={run}>
      {given && (
        <p className="notice info" tabIndex={-1} ref={focus}>
          {words.filled}
        </p>
      )}
      {fields(main)}
      {folded(words.moreInputs, more)}
      {folded(words.fileOptions, files)}
    </Form>
  );
}
