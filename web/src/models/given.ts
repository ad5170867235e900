import { get } from "../api/client";
import { choicesOf, kindOf, type Schema } from "./spec";

// The inputs of an earlier run, on their way into a form.

export type Inputs = Record<string, unknown>;

/** An upload, or a run's file. */
export class KeptFile {
  constructor(
    readonly href: string,
    readonly name: string,
  ) {}
}

const isObject = (value: unknown): value is Inputs =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof KeptFile);

export const partOf = (value: unknown, name: string) => (isObject(value) ? value[name] : undefined);

/** A list's items, or an object's values, each with its place or name. */
export const entriesOf = (value: unknown): [string, unknown][] =>
  Array.isArray(value) || isObject(value) ? Object.entries(value) : [];

export const textOf = (value: unknown) =>
  typeof value === "string" || typeof value === "number" || typeof value === "boolean" ? String(value) : "";

export async function inputsOf(job: string) {
  const { inputs, files } = await get<{ inputs: Inputs; files: Record<string, string> }>(
    `/jobs/${job}/inputs`,
  );
  const names = new Map(Object.entries(files));
  function withFiles(value: unknown): unknown {
    const href = textOf(partOf(value, "href") ?? value);
    const name = names.get(href);
    if (name !== undefined) return new KeptFile(href, name);
    if (Array.isArray(value)) return value.map(withFiles);
    return isObject(value)
      ? Object.fromEntries(entriesOf(value).map(([key, part]) => [key, withFiles(part)]))
      : value;
  }
  return withFiles(inputs) as Inputs;
}

/** Whether a value has the form of one of a union's members. */
export function fits(schema: Schema, value: unknown) {
  const text = textOf(value);
  switch (kindOf(schema)) {
    case "file":
      return value instanceof KeptFile;
    case "array":
      return Array.isArray(value);
    case "named":
      return isObject(value);
    case "object":
      return isObject(value) && Object.keys(value).every((name) => name in (schema.properties ?? {}));
    case "number":
      return text !== "" && !Number.isNaN(Number(text));
    default:
      return choicesOf(schema)?.map(String).includes(text) ?? text !== "";
  }
}
