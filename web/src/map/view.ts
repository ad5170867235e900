import { useState } from "react";
import type { Gas } from "../api/types";
import { useSite } from "../live/context";
import type { Zone } from "../live/zones";
import { stamp } from "../text/format";
import type { Drone } from "./fleet";
import type { Extent } from "./geometry";
import type { Clean } from "./gl/cells";

export interface Period {
  fromS: number;
  toS: number;
}

/** What there is to draw, live or replayed. */
export interface Scene {
  /** Of all bands, or null until they are known. */
  zones: Zone[] | null;
  drones: Drone[];
  clean: Clean;
  /** What a replay keeps in view, and the period that its zones cover. */
  past?: Period & { extent: Extent | null };
}

/** What the user has chosen to look at. */
export function useView() {
  const { site } = useSite();
  const [gas, setGas] = useState<Gas | null>(null);
  const [chosenBand, setBand] = useState(0);
  const [isSolid, setSolid] = useState(false);
  const [stretch, setStretch] = useState(3);
  const [selected, select] = useState<number | null>(null);
  // Under the solids lies the air that people breathe, since any other band would pass for it there.
  const band = isSolid || chosenBand >= site.band_edges_m.length ? 0 : chosenBand;
  return { gas, setGas, band, setBand, isSolid, setSolid, stretch, setStretch, selected, select };
}

export type View = ReturnType<typeof useView>;

export const queryOf = ({ gas, fromS, toS }: Partial<Period> & { gas?: Gas | null }) =>
  new URLSearchParams({
    ...(gas && { gas }),
    ...(fromS !== undefined && { from: stamp(fromS) }),
    ...(toS !== undefined && { to: stamp(toS) }),
  }).toString();
