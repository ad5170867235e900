import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { get } from "../api/client";
import { useGet } from "../api/queries";
import type { Gas, List, Track } from "../api/types";
import { useSite } from "../live/context";
import { fixesOf } from "../live/tracks";
import { type Looks, zonesOf } from "../live/zones";
import { type Drone, MAX_GAP_S, pointOf } from "../map/fleet";
import { extentOf } from "../map/geometry";
import { type Period, queryOf, type Scene } from "../map/view";

/** The site from a flight's start until `atS`, with what every terminal measured in that time. */
export function useScene(device: string, flight: Period, atS: number, gas: Gas | null) {
  const { site } = useSite();
  // One request at a time: while the slider moves, the zones are a step behind it and never a queue.
  const [toS, setToS] = useState(atS);
  const path = `/sites/${site.id}/zones/looks?${queryOf({ gas, fromS: flight.fromS, toS })}`;
  const zones = useQuery({
    queryKey: ["replay", gas, path],
    queryFn: async () => zonesOf(await get<Looks>(path)),
    placeholderData: (old, query) => (query?.queryKey[1] === gas ? old : undefined),
    structuralSharing: false,
    gcTime: 0,
  });
  if (toS !== atS && !zones.isFetching) setToS(atS);

  const tracks = useGet<List<Track>>("tracks", `/sites/${site.id}/tracks?${queryOf(flight)}`);
  const flown = useMemo(
    () => (tracks.data?.items ?? []).map((track) => ({ id: track.device, fixes: fixesOf(track) })),
    [tracks.data],
  );
  const extent = useMemo(
    () => extentOf(flown.find(({ id }) => id === device)?.fixes.map((fix) => pointOf(fix)) ?? []),
    [flown, device],
  );
  const drones = useMemo(
    () =>
      flown.flatMap(({ id, fixes: all }): Drone[] => {
        const fixes = all.slice(0, all.findLastIndex((fix) => fix.timeS <= atS) + 1);
        const last = fixes.at(-1);
        return last ? [{ id, fixes, isThere: id === device && atS - last.timeS <= MAX_GAP_S }] : [];
      }),
    [flown, device, atS],
  );

  const scene: Scene = {
    zones: tracks.isPending ? null : (zones.data ?? null),
    drones,
    clean: "was-safe",
    past: { fromS: flight.fromS, toS, extent },
  };
  return { scene, error: zones.error ?? tracks.error };
}
