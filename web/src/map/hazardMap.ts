import { type GeoJSONSource, LngLatBounds, Map as MapLibre, setWorkerUrl } from "maplibre-gl";
import workerUrl from "maplibre-gl/dist/maplibre-gl-worker.mjs?worker&url";
import { type Device, GRADES, HAZARDS, type Zone } from "../api/types";
import type { Feed } from "../live/feed";
import { paced } from "../live/paced";
import { FleetLayer } from "./fleet";
import { drawGrid, type GridStep } from "./grid";
import { collection, mapStyle, PATTERN_RATIO, patternImage } from "./style";
import { words } from "./words";

setWorkerUrl(workerUrl);

const FIT = { padding: { top: 64, right: 64, bottom: 64, left: 40 }, maxZoom: 17.5, animate: false };

// The width that the card of a selected zone covers.
const CARD_PX = 310;

type Point = [number, number];

/** The worker gets only what it draws. */
const drawn = ({ type, geometry, properties: { id, grade, stale } }: Zone) => ({
  type,
  geometry,
  properties: { id, grade, stale },
});

const corners = (zone: Zone) => zone.geometry.coordinates[0] as Point[];

interface Listeners {
  onSelect: (zone: string | null) => void;
  onGrid: (step: GridStep) => void;
}

/** Keeps a MapLibre map in step with a feed, outside React. */
export class HazardMap {
  private readonly map: MapLibre;
  private readonly fleet: FleetLayer;
  private devices = new Map<string, Device>();
  private selected: string | null = null;
  /** The view widens with the survey until the user moves it. */
  private following = true;
  private origin: Point | undefined;
  private redrawing = false;
  private unsubscribe?: () => void;

  constructor(
    container: HTMLElement,
    grid: HTMLCanvasElement,
    private readonly feed: Feed,
    { onSelect, onGrid }: Listeners,
  ) {
    const map = (this.map = new MapLibre({
      container,
      style: mapStyle(),
      zoom: 16,
      minZoom: 3,
      maxZoom: 21,
      maxPitch: 0,
      dragRotate: false,
      attributionControl: false,
      renderWorldCopies: false,
      fadeDuration: 0,
      // A cached tile would flash zones that have since changed.
      maxTileCacheSize: 0,
      locale: { "Map.Title": words.map.label },
    }));
    map.touchZoomRotate.disableRotation();
    map.keyboard.disableRotation();
    this.fleet = new FleetLayer(map, feed.tracks);

    const regrid = () => onGrid(drawGrid(grid, map, this.origin ?? [0, 0]));
    map.on("move", regrid);
    map.on("resize", () => {
      if (this.following) this.fit();
    });
    map.on("movestart", ({ originalEvent }) => {
      if (originalEvent) this.following = false;
    });
    map.on("click", ({ point }) => {
      const [hit] = map.queryRenderedFeatures(point, { layers: ["unknown", ...HAZARDS] });
      onSelect(hit ? String(hit.properties.id) : null);
    });
    map.on("style.load", () => {
      regrid();
      this.start();
    });
  }

  setDevices(devices: Device[]) {
    this.devices = new Map(devices.map((device) => [device.id, device]));
    for (const { latest } of devices) if (latest) this.feed.tracks.addReading(latest);
  }

  select(id: string | null) {
    this.selected = id;
    const zone = this.feed.zones.all.get(id ?? "");
    void this.source("selected")?.setData(collection(zone ? [drawn(zone)] : []));
    const [corner] = zone ? corners(zone) : [];
    if (corner && (this.map.project(corner).x < CARD_PX || !this.map.getBounds().contains(corner))) {
      this.following = false;
      this.map.easeTo({ center: corner, offset: [CARD_PX / 2, 0], duration: 300 });
    }
  }

  zoomBy(levels: number) {
    this.following = false;
    this.map.zoomTo(this.map.getZoom() + levels, { duration: 200 });
  }

  fit() {
    this.following = true;
    const bounds = new LngLatBounds();
    for (const zone of this.feed.zones.all.values())
      for (const corner of corners(zone)) bounds.extend(corner);
    if (bounds.isEmpty())
      for (const fixes of this.feed.tracks.byDevice.values()) for (const fix of fixes) bounds.extend(fix);
    if (bounds.isEmpty()) return;
    this.origin ??= bounds.getSouthWest().toArray();
    this.map.fitBounds(bounds, FIT);
  }

  remove() {
    this.unsubscribe?.();
    this.unsubscribe = undefined;
    this.map.remove();
  }

  private source(id: string) {
    return this.map.getSource<GeoJSONSource>(id);
  }

  private start() {
    for (const grade of GRADES) this.map.addImage(grade, patternImage(grade), { pixelRatio: PATTERN_RATIO });
    this.feed.zones.forgetDrawn();
    const drawZones = paced(() => this.drawZones(), 100);
    const drawFleet = paced(async () => {
      if (this.unsubscribe) await this.fleet.draw(this.devices, this.feed.current().link === "live");
    }, 700);
    const draw = () => {
      this.showGreen();
      drawZones();
      drawFleet();
    };
    this.unsubscribe = this.feed.subscribe(draw);
    draw();
    this.select(this.selected);
  }

  /** Green needs a live link, and tiles made from what came over that link. */
  private showGreen() {
    const earned = this.feed.current().link === "live" && !this.feed.zones.isRedrawDue && !this.redrawing;
    this.map.setPaintProperty("safe", "fill-opacity", Number(earned));
  }

  private async drawZones() {
    if (!this.unsubscribe) return;
    const { zones } = this.feed;
    const ids = zones.takeUndrawn();
    const changed =
      ids === "all" ? [...zones.all.values()] : [...ids].flatMap((id) => zones.all.get(id) ?? []);
    const view = this.map.getBounds();
    const outOfView = changed.some((zone) => corners(zone).some((corner) => !view.contains(corner)));
    if (this.following && (outOfView || !this.origin)) this.fit();

    if (ids === "all") {
      this.redrawing = true;
      await this.source("zones")?.setData(collection(changed.map(drawn)));
    } else if (ids.size > 0) {
      await this.source("zones")?.updateData({ remove: [...ids], add: changed.map(drawn) });
    } else return;
    // Waiting for the tiles lets changes pile up in a set, and not in the worker's queue.
    while (this.source("zones")) {
      await this.map.once("render");
      if (this.map.isSourceLoaded("zones")) {
        this.redrawing = false;
        this.showGreen();
        return;
      }
    }
  }
}
