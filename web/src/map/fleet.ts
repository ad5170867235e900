import type { Fix } from "../live/tracks";
import { colour } from "./gl/shapes";
import type { Point, Stroke } from "./gl/strokes";

// A line across a longer gap would claim ground that nobody saw flown.
export const MAX_GAP_S = 30;

export interface Drone {
  id: string;
  /** Oldest first, and at least one. */
  fixes: Fix[];
  /** Whether it is at its last fix at the moment shown. */
  isThere: boolean;
  note?: string;
}

/** `lift` is how many metres a metre of height is drawn as: 0 on a flat map. */
export const pointOf = ({ lon, lat, height_m, height_above_takeoff_m }: Fix, lift = 0): Point => [
  lon,
  lat,
  lift * Math.max(height_m ?? height_above_takeoff_m ?? 0, 0),
];

/** Tracks, and over them each drone as a dot: filled if it is there, else hollow. */
export function fleetStrokes(drones: Drone[], lift: number) {
  const [track, accent, ink, paper] = [
    colour("accent", 0.45),
    colour("accent"),
    colour("ink"),
    colour("map"),
  ];
  const tracks: Stroke[] = [];
  const dots: Stroke[] = [];
  for (const { fixes, isThere } of drones) {
    const parts: Point[][] = [];
    fixes.forEach((fix, i) => {
      if (fix.timeS - (fixes[i - 1]?.timeS ?? -Infinity) > MAX_GAP_S) parts.push([]);
      parts.at(-1)?.push(pointOf(fix, lift));
    });
    for (const points of parts) if (points.length > 1) tracks.push({ points, widthPx: 1.2, colour: track });
    const at = pointOf(fixes.at(-1) as Fix, lift);
    if (lift) dots.push({ points: [[at[0], at[1]], at], widthPx: 1.5, colour: ink });
    dots.push(
      { points: [at], widthPx: 16, colour: isThere ? paper : ink },
      { points: [at], widthPx: 12, colour: isThere ? accent : paper },
    );
  }
  return { tracks, dots };
}
