import { type Gas, GASES, type Reading, type Series } from "../api/types";
import { unixS } from "../text/format";

export const POINTS = 300;
// Terminals that report this often still get a line.
const MAX_GAP_S = 15;

export type Line = [timesS: number[], ppm: (number | null)[]];

/** Each gas's peak in each step of time. A maximum does not mind order or repeats, so history and stream may overlap. */
export class Peaks {
  private readonly byGas = new Map(GASES.map((gas) => [gas, new Map<number, number>()]));
  private readonly stepS: number;
  private gapS: number;

  constructor(private readonly periodS: number) {
    this.stepS = periodS / POINTS;
    this.gapS = Math.max(MAX_GAP_S, 2 * this.stepS);
  }

  addSeries(series: Series) {
    // Of very many readings the server gives whole minutes.
    this.gapS = Math.max(this.gapS, series.step_s + this.stepS);
    for (const gas of GASES)
      series.time.forEach((timeS, i) => this.add(gas, timeS, series[`${gas}_ppm`][i] ?? null));
  }

  addReading(reading: Reading) {
    const timeS = unixS(reading.time);
    for (const gas of GASES) this.add(gas, timeS, reading[`${gas}_ppm`]);
  }

  /** Forgets what has left the period, and gives the rest, broken where nothing was measured. */
  lines(nowS: number) {
    const entries = [...this.byGas].map(([gas, peaks]) => {
      const [timesS, ppm]: Line = [[], []];
      for (const [timeS, peak] of [...peaks].sort(([a], [b]) => a - b)) {
        if (timeS < nowS - this.periodS) {
          peaks.delete(timeS);
          continue;
        }
        const lastS = timesS.at(-1) ?? timeS;
        if (timeS - lastS > this.gapS) {
          timesS.push(lastS + this.stepS);
          ppm.push(null);
        }
        timesS.push(timeS);
        ppm.push(peak);
      }
      return [gas, [timesS, ppm]];
    });
    return Object.fromEntries(entries) as Record<Gas, Line>;
  }

  private add(gas: Gas, timeS: number, ppm: number | null) {
    const peaks = this.byGas.get(gas);
    const startS = Math.floor(timeS / this.stepS) * this.stepS;
    if (ppm !== null) peaks?.set(startS, Math.max(ppm, peaks.get(startS) ?? -Infinity));
  }
}
