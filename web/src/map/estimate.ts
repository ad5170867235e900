import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Feature, MultiPolygon, Polygon } from "geojson";
import { useMemo } from "react";
import { get } from "../api/client";
import type { Gas, Grade } from "../api/types";
import { useIsLive, useLive, useSite } from "../live/context";
import { SETBACK_MS, type Zone } from "../live/zones";
import { queryOf, type View } from "./view";
import type { WindFacts } from "./Wind";

const POLL_MS = 5000;
// An answer is checked against the measured map as it is made, and the page then masks the setbacks that it
// remembers. So an answer's green ends well before a setback that it may lack is forgotten.
const GREEN_MS = SETBACK_MS - POLL_MS;
// With more, so much has changed that none of its green is worth keeping.
const MOST_SETBACKS = 5000;
const NONE: Zone[] = [];

export interface Source extends Record<`rate${"" | "_low" | "_high"}_g_s`, number | null> {
  lat: number;
  lon: number;
  radius_m: number;
  gas: Gas;
}

export interface Estimate {
  state: "none" | "ready" | "stale";
  message: string | null;
  time: string | null;
  height_m: number | null;
  /** How far from a measured zone its grade can decide the estimate's green. */
  reach_m: number | null;
  features: Feature<Polygon | MultiPolygon, { grade: Grade }>[];
  wind: WindFacts | null;
  sources: Source[];
  waypoints: { lat: number; lon: number; height_m: number | null }[];
  warnings: string[];
}

/** The estimate for the band in view. The server answers with its nearest layer, which may lie in another. */
export function useEstimate({ band, gas }: View) {
  const { site } = useSite();
  const epoch = useLive((live) => live.epoch);
  const [lowM = 0, highM = Infinity] = site.band_edges_m.slice(band);
  const askedM = highM === Infinity ? 2 * lowM : (lowM + highM) / 2;
  const path = `/sites/${site.id}/estimate?height_m=${askedM}&${queryOf({ gas })}`;
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["estimate", path, epoch],
    queryFn: async () => ({ askedMs: Date.now(), estimate: await get<Estimate>(path) }),
    // After a break its hazards stay until there is a new answer, but never under another band or gas.
    placeholderData: (old, query) => (query?.queryKey[1] === path ? keepPreviousData(old) : undefined),
    refetchInterval: POLL_MS,
    refetchIntervalInBackground: true,
    gcTime: 0,
  });
  const { askedMs = 0, estimate } = data ?? {};
  const isFresh = useLive(() => Date.now() - askedMs < GREEN_MS);
  const isCurrent = useIsLive() && isFresh && estimate?.state === "ready" && !error && !isPlaceholderData;
  const heightM = estimate?.height_m ?? NaN;
  // An edge belongs to the band below it.
  const isOfBand = lowM < heightM && heightM <= highM;
  const recent = useLive((live) => live.setbacks);
  const setbacks = useMemo(
    () => recent.flatMap(({ zone }) => (zone.band === band ? zone : [])),
    [recent, band],
  );
  const earnsGreen = isCurrent && isOfBand && !gas && setbacks.length <= MOST_SETBACKS;
  return { estimate, error, isCurrent, isOfBand, earnsGreen, setbacks: earnsGreen ? setbacks : NONE };
}
