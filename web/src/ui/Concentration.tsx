import { type Concentrations, type Gas, HAZARDS } from "../api/types";
import { useSite } from "../live/context";
import { t } from "../text";
import { amount } from "../text/format";

/** A value in ppm, marked where it reaches a limit. */
export function Concentration({ gas, of }: { gas: Gas; of: Concentrations }) {
  const limits = useSite().limits.gases[gas];
  const ppm = of[`${gas}_ppm`];
  const reached = HAZARDS.findLast((grade) => ppm !== null && ppm >= limits[`${grade}_ppm`]);
  return reached ? (
    <mark className={reached} title={t.grades[reached]}>
      {amount(ppm)}
    </mark>
  ) : (
    amount(ppm)
  );
}
