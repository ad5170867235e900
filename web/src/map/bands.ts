import { rank, type Site } from "../api/types";
import type { Zone } from "../live/zones";
import { t } from "../text";
import type { Block } from "./gl/blocks";

// The highest band has no top, but a solid needs one.
const TOP_BAND_M = 30;

export const bandName = ({ band_edges_m: edges }: Site, band: number) =>
  t.band(edges[band] ?? 0, edges[band + 1]);

export function bandSpan({ band_edges_m: edges }: Site, band: number) {
  const lowM = edges[band] ?? 0;
  return { lowM, highM: edges[band + 1] ?? lowM + TOP_BAND_M };
}

/** Each hazard in the band where it was measured. */
export const blocksOf = (site: Site, zones: Zone[], lift: number) =>
  zones
    .filter((zone) => rank(zone.grade) > rank("unknown") && !zone.showsThrough)
    .map((zone): Block => {
      const { lowM, highM } = bandSpan(site, zone.band);
      return { ...zone, lowM: lift * lowM, highM: lift * highM };
    });
