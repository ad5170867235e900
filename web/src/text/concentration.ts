import { t } from ".";
import { type GasLimits, HAZARDS } from "../api/types";
import { amount } from "./format";

// As the server grades: a value at a limit still reaches it after a change of unit.
const REACHED = 1 - 1e-6;
// As many as the server's reasons give a limit.
const DIGITS = 4;
const precise = new Intl.NumberFormat(t.locale, { maximumSignificantDigits: DIGITS });

const rounded = (ppm: number) => Number(ppm.toPrecision(DIGITS));
const shown = (text: string) => Number(text.replaceAll(",", ""));

export const limitText = (ppm: number) => precise.format(rounded(ppm));

/** The worst grade whose limit this one gas reaches. */
export const gradeReached = (ppm: number, limits: GasLimits) =>
  HAZARDS.findLast((grade) => ppm >= REACHED * limits[`${grade}_ppm`]);

/** In three digits or, near a limit, in four. It is on the same side of each `limitText` as of that limit. */
export function concentrationText(ppm: number, limits: GasLimits) {
  let [least, most] = [-Infinity, Infinity];
  for (const grade of HAZARDS) {
    const limit = limits[`${grade}_ppm`];
    if (ppm >= REACHED * limit) least = rounded(limit);
    else most = Math.min(most, justBelow(rounded(limit)));
  }
  const short = amount(ppm);
  if (least <= shown(short) && shown(short) <= most) return short;
  return limitText(Math.max(least, Math.min(ppm, most)));
}

/** The greatest number of as many digits that is less. */
const justBelow = (ppm: number) => rounded(ppm - 10 ** (Math.ceil(Math.log10(ppm * REACHED)) - DIGITS));
