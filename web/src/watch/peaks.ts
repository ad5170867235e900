import { type Gas, GASES, isOutOfOrder, type Reading, type Series, type Status } from "../api/types";
import { unixS } from "../text/format";

export const POINTS = 300;
// Terminals that report this often still get a line.
const MAX_GAP_S = 15;
// What a peak cannot show. As in the server's series, a step keeps the last of these that it has.
const TROUBLES = ["calibrating", "warming", "fault", "over_range"] as const;

export type Trouble = (typeof TROUBLES)[number];

/** Arrays of the same length. */
export interface Line {
  timesS: number[];
  ppm: (number | null)[];
  troubles: (Trouble | null)[];
}

interface Step {
  ppm: number | null;
  trouble: Trouble | null;
}

export const worstTrouble = (statuses: (Status | null | undefined)[]) =>
  TROUBLES.findLast((trouble) => statuses.includes(trouble)) ?? null;

/** Each gas's peak in each step of time. A maximum does not mind order or repeats, so history and stream may overlap. */
export class Peaks {
  private readonly byGas = new Map(GASES.map((gas) => [gas, new Map<number, Step>()]));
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
      series.time.forEach((timeS, i) =>
        this.add(gas, timeS, series[`${gas}_ppm`][i] ?? null, series[`${gas}_status`][i]),
      );
  }

  addReading(reading: Reading) {
    const timeS = unixS(reading.time);
    for (const gas of GASES) {
      const status = reading[`${gas}_status`];
      this.add(gas, timeS, isOutOfOrder(status) ? null : reading[`${gas}_ppm`], status);
    }
  }

  /** Forgets what has left the period, and gives the rest, broken where nothing was measured. */
  lines(nowS: number) {
    const entries = [...this.byGas].map(([gas, steps]) => {
      const line: Line = { timesS: [], ppm: [], troubles: [] };
      function extend(timeS: number, { ppm, trouble }: Step) {
        line.timesS.push(timeS);
        line.ppm.push(ppm);
        line.troubles.push(trouble);
      }
      for (const [timeS, step] of [...steps].sort(([a], [b]) => a - b)) {
        if (timeS < nowS - this.periodS) {
          steps.delete(timeS);
          continue;
        }
        const lastS = line.timesS.at(-1) ?? timeS;
        if (timeS - lastS > this.gapS) extend(lastS + this.stepS, { ppm: null, trouble: null });
        extend(timeS, step);
      }
      return [gas, line];
    });
    return Object.fromEntries(entries) as Record<Gas, Line>;
  }

  private add(gas: Gas, timeS: number, ppm: number | null, status?: Status | null) {
    const steps = this.byGas.get(gas);
    const startS = Math.floor(timeS / this.stepS) * this.stepS;
    const old = steps?.get(startS);
    const step = {
      ppm: ppm === null ? (old?.ppm ?? null) : Math.max(ppm, old?.ppm ?? ppm),
      trouble: worstTrouble([status, old?.trouble]),
    };
    if (step.ppm !== null || step.trouble) steps?.set(startS, step);
  }
}
