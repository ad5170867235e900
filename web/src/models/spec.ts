import { said } from "../text/said";
import { t } from "../text";
import type { words } from "./words";

/** The part of JSON Schema that Pydantic writes for a plugin. */
export interface Schema {
  type?: string;
  title?: string;
  description?: string;
  format?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  propertyNames?: Schema;
  contentMediaType?: string;
  "x-unit"?: string;
  "x-accepts"?: (keyof typeof words.kinds)[];
}

export interface Process {
  id: string;
  version: string;
  title: string;
  description: string;
}

export interface Spec extends Process {
  inputs: Record<string, { minOccurs: number; schema: Schema }>;
  outputs: Record<string, { description?: string; schema: Schema }>;
}

export type Kind = keyof typeof words.forms;

/** The forms that a value may take. Being absent is not one: an empty field says that. */
export const variantsOf = (schema: Schema): Schema[] =>
  (schema.anyOf ?? schema.oneOf)?.filter(({ type }) => type !== "null").flatMap(variantsOf) ?? [schema];

export const choicesOf = (schema: Schema) =>
  schema.enum ?? ("const" in schema ? [schema.const] : schema.type === "boolean" ? [true, false] : undefined);

export function kindOf(schema: Schema): Kind {
  const { type, format, properties } = schema;
  if (format === "file") return "file";
  if (format === "date-time") return "time";
  if (choicesOf(schema)) return type === "boolean" ? "boolean" : "choice";
  if (type === "number" || type === "integer") return "number";
  if (type === "object") return properties ? "object" : "named";
  return type === "array" ? "array" : "string";
}

const UNIT_IN_NAME = /_(deg|ms|g_s|s|h|m2?|km2|ppm|mw)$/;

/** Where a title is only the name in capitals, as Pydantic makes them, the name reads better. */
export function labelOf(name: string, schema: Schema) {
  const unit = schema["x-unit"] ?? variantsOf(schema)[0]?.["x-unit"];
  const plain = (unit ? name.replace(UNIT_IN_NAME, "") : name).replaceAll("_", " ");
  const title = schema.title ?? name;
  const isOwn = title.toLowerCase().replaceAll(" ", "_") !== name.toLowerCase() && title.includes(" ");
  const label = said(isOwn ? title : plain.charAt(0).toUpperCase() + plain.slice(1));
  return unit ? t.withUnit(label, unit) : label;
}
