import type { Concentrations, Unit } from "../api/types";

export const OPTIONS = [
  "date",
  "timezone",
  "date_order",
  "decimal",
  "sheet",
  "encoding",
  "columns",
  "set_aside",
] as const;
export type Option = (typeof OPTIONS)[number];
/** What the user has said of a file. An empty value says nothing. */
export type Answers<Name extends string = string> = Partial<Record<Name, string>>;

export interface Column {
  name: string;
  kind: "gas" | "status" | "unit" | "other gas" | "other status" | "side" | "fix" | "role" | null;
  holds: string | null;
  unit: Unit | null;
  /** The name under which its unit can be given, if its header has none. */
  unit_of: string | null;
  /** The name under which it can be set aside, if it is a gas that cannot be graded. */
  set_aside_as: string | null;
  cells: string[];
}

export interface Leftovers {
  skipped_rows: number;
  skipped: { line: number; reason: string }[];
  notes: string[];
}

export interface Readings extends Leftovers {
  count: number;
  from: string;
  to: string;
  with_position: number;
  peaks: Concentrations;
}

export interface Preview {
  columns: Column[];
  readings: Readings | null;
  problem: string | null;
  asks: (Option | "units")[];
}

export interface Imported extends Leftovers {
  stored: number;
  duplicates: number;
  devices: string[];
}
