import type { Feature } from "geojson";
import { type GeoJSONSource, type Map as MapLibre, Marker } from "maplibre-gl";
import type { Device } from "../api/types";
import type { Fix, Tracks } from "../live/tracks";
import { t } from "../text";
import { collection } from "./style";

// More names than this would hide the zones.
const MAX_LABELS = 24;
// A line across a longer gap would claim ground that nobody saw flown.
const MAX_GAP_S = 30;

function line(fixes: Fix[]): Feature {
  const parts: number[][][] = [];
  let lastS = -Infinity;
  for (const { timeS, lon, lat } of fixes) {
    if (timeS - lastS > MAX_GAP_S) parts.push([]);
    parts.at(-1)?.push([lon, lat]);
    lastS = timeS;
  }
  return {
    type: "Feature",
    properties: {},
    geometry: { type: "MultiLineString", coordinates: parts.filter((part) => part.length > 1) },
  };
}

/** Draws drones, their names and their tracks. */
export class FleetLayer {
  private readonly labels = new Map<string, Marker>();

  constructor(
    private readonly map: MapLibre,
    private readonly tracks: Tracks,
  ) {}

  async draw(devices: Map<string, Device>, isLive: boolean) {
    const named = this.tracks.byDevice.size <= MAX_LABELS;
    const drones: Feature[] = [];
    for (const [id, fixes] of this.tracks.byDevice) {
      const { lon, lat } = fixes.at(-1) as Fix;
      const state = devices.get(id)?.state ?? "live";
      drones.push({
        type: "Feature",
        properties: { live: isLive && state === "live" },
        geometry: { type: "Point", coordinates: [lon, lat] },
      });
      if (named) this.label(id, [lon, lat], state === "live" ? id : `${id} · ${t.devices.states[state]}`);
      else this.labels.get(id)?.remove();
    }
    await Promise.all([
      this.map.getSource<GeoJSONSource>("drones")?.setData(collection(drones)),
      this.map
        .getSource<GeoJSONSource>("tracks")
        ?.setData(collection([...this.tracks.byDevice.values()].map(line))),
    ]);
  }

  private label(id: string, at: [number, number], text: string) {
    const marker =
      this.labels.get(id) ??
      new Marker({
        element: document.createElement("span"),
        className: "drone-label",
        anchor: "left",
        offset: [11, 0],
      })
        .setLngLat(at)
        .addTo(this.map);
    this.labels.set(id, marker);
    marker.setLngLat(at).getElement().textContent = text;
  }
}
