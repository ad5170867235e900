import type { Zone } from "../live/zones";
import type { Point } from "./gl/strokes";
import { words } from "./words";

export type LonLat = [lon: number, lat: number];
export type Extent = [west: number, south: number, east: number, north: number];

export const cornersOf = ({ west, south, east, north }: Zone): LonLat[] => [
  [west, south],
  [east, south],
  [east, north],
  [west, north],
];

export const centreOf = ({ west, south, east, north }: Zone): LonLat => [
  (west + east) / 2,
  (south + north) / 2,
];

export function extentOf(points: Point[], zones: Zone[] = []): Extent | null {
  let [west, south, east, north] = [Infinity, Infinity, -Infinity, -Infinity];
  function take(lon: number, lat: number) {
    west = Math.min(west, lon);
    south = Math.min(south, lat);
    east = Math.max(east, lon);
    north = Math.max(north, lat);
  }
  for (const [lon, lat] of points) take(lon, lat);
  for (const zone of zones) {
    take(zone.west, zone.south);
    take(zone.east, zone.north);
  }
  return west <= east ? [west, south, east, north] : null;
}

/** Latitude first, as people write it. */
export const written = ([lon, lat]: LonLat) => `${Number(lat.toFixed(7))}, ${Number(lon.toFixed(7))}`;

export function parsePosition(text: string): LonLat {
  const [, lat = NaN, lon = NaN] = (
    /^(-?[\d.]+)°?[\s,;]+(-?[\d.]+)°?$/.exec(text.normalize("NFKC").trim()) ?? []
  ).map(Number);
  if (!(Math.abs(lat) <= 85 && Math.abs(lon) <= 180)) throw new Error(words.map.badPosition(text));
  return [lon, lat];
}
