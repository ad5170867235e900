import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Feature, MultiPolygon, Polygon } from "geojson";
import { get } from "../api/client";
import type { Gas, Grade } from "../api/types";
import { useIsLive, useLive, useSite } from "../live/context";
import { bandSpan } from "./bands";
import { queryOf, type View } from "./view";
import type { WindFacts } from "./Wind";

// Its green runs out with the measured green, which no event announces.
const POLL_MS = 10_000;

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
  features: Feature<Polygon | MultiPolygon, { grade: Grade }>[];
  wind: WindFacts | null;
  sources: Source[];
  waypoints: { lat: number; lon: number; height_m: number | null }[];
  warnings: string[];
}

/** The estimate for the middle of the band in view. */
export function useEstimate({ band, gas }: View) {
  const { site } = useSite();
  const epoch = useLive((live) => live.epoch);
  const { lowM, highM } = bandSpan(site, band);
  const path = `/sites/${site.id}/estimate?height_m=${(lowM + highM) / 2}&${queryOf({ gas })}`;
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["estimate", path, epoch],
    queryFn: () => get<Estimate>(path),
    // After a break its hazards stay until there is a new answer, but never under another band or gas.
    placeholderData: (old, query) => (query?.queryKey[1] === path ? keepPreviousData(old) : undefined),
    refetchInterval: POLL_MS,
    refetchIntervalInBackground: true,
    gcTime: 0,
  });
  const isCurrent = useIsLive() && data?.state === "ready" && !error && !isPlaceholderData;
  const heightM = data?.height_m ?? NaN;
  return {
    estimate: data,
    error,
    isCurrent,
    earnsGreen: isCurrent && !gas && lowM <= heightM && heightM <= highM,
  };
}
