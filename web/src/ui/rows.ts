import { useState } from "react";

/** The rows of a form. Each keeps its number, and so what was typed in it, as others come and go. */
export function useRows<Row>(first: Row[]) {
  const [rows, setRows] = useState(() => [...first.entries()]);
  return {
    rows,
    add: (row: Row) => setRows([...rows, [(rows.at(-1)?.[0] ?? -1) + 1, row]]),
    remove: (id: number) => setRows(rows.filter(([other]) => other !== id)),
  };
}
