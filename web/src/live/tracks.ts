import type { Reading, Track } from "../api/types";
import { unixS } from "../text/format";

const TRACK_S = 15 * 60;
// Shared among all drones, so that a large fleet gets shorter tracks and not a slower map.
const MAX_FIXES = 20_000;

export interface Fix {
  timeS: number;
  lon: number;
  lat: number;
}

/** Where each drone has been, oldest first. The last fix is its position, in whatever order fixes came. */
export class Tracks {
  readonly byDevice = new Map<string, Fix[]>();

  addReading({ device, time, lat, lon }: Reading) {
    if (lat !== null && lon !== null) this.add(device, { timeS: unixS(time), lon, lat });
  }

  addTrack({ device, time, lat, lon }: Track) {
    time.forEach((timeS, i) => this.add(device, { timeS, lon: lon[i] as number, lat: lat[i] as number }));
  }

  trim(nowS: number) {
    const share = Math.ceil(MAX_FIXES / this.byDevice.size);
    for (const fixes of this.byDevice.values()) {
      const old = fixes.findLastIndex((fix) => fix.timeS < nowS - TRACK_S) + 1;
      fixes.splice(0, Math.min(Math.max(old, fixes.length - share), fixes.length - 1));
    }
  }

  private add(device: string, fix: Fix) {
    const fixes = this.byDevice.get(device) ?? [];
    this.byDevice.set(device, fixes);
    const before = fixes.findLastIndex((other) => other.timeS <= fix.timeS);
    if (fixes[before]?.timeS !== fix.timeS) fixes.splice(before + 1, 0, fix);
  }
}
