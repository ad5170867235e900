import type { Site } from "../api/types";
import { t } from "../text";

export const BREATHING_HEIGHT_M = 1.5;

/** The site's height bands, each as a height within it and its name. The band shown keeps `heightM`. */
export function bands({ band_edges_m: edges }: Site, heightM: number) {
  const shown = edges.findLastIndex((edge) => edge <= heightM);
  return {
    options: edges.map((edge, i): [number, string] => [
      i === shown ? heightM : edge,
      t.band(edge, edges[i + 1]),
    ]),
    name: t.band(edges[shown] ?? 0, edges[shown + 1]),
  };
}
