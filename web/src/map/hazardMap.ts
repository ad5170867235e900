import { Map as MapLibre, MercatorCoordinate, type Point as Pixel, prewarm, setWorkerUrl } from "maplibre-gl";
import workerUrl from "maplibre-gl/dist/maplibre-gl-worker.mjs?worker&url";
import { HAZARDS, rank } from "../api/types";
import type { Zone } from "../live/zones";
import { Camera } from "./camera";
import { type Drone, fleetStrokes } from "./fleet";
import { centreOf, cornersOf, type LonLat, nearTo } from "./geometry";
import { type Block, Blocks } from "./gl/blocks";
import { Cells, type Clean } from "./gl/cells";
import { Mask } from "./gl/mask";
import { colour } from "./gl/shapes";
import { type Point, Strokes } from "./gl/strokes";
import { grid, type GridStep } from "./grid";
import { words } from "./words";

setWorkerUrl(workerUrl);
// The worker's script is fetched now and kept, since a map may first be opened during an outage.
prewarm();

/**
 * What to add a layer before: for it to be a base map, to show only where no zone is measured, to keep
 * clear also of what `keepClearOf` was given, or to lie over the zones.
 */
export const SLOTS = { base: "camera", besideZones: "mask", keptClear: "unmask", overZones: "light-blocks" };

export interface Viewpoint {
  center: LonLat;
  zoom: number;
}

// How far beside a tiny zone a tap still finds it.
const REACH_PX = 6;
// From afar, tracks lie so close together that they would paint over the hazards.
const TRACKS_FADE_M = 1.5;

/** A MapLibre map with the measured zones, the drones and the grid, outside React. */
export class HazardMap {
  readonly map: MapLibre;
  readonly camera: Camera;
  /** Removed, or without its WebGL context. Either takes the layers with it. */
  isGone = false;
  /** A tool that takes the taps, in place of selecting zones. */
  private tool: ((at: LonLat) => void) | null = null;
  private readonly bareTaps = new Set<(pixel: Pixel | null) => void>();
  private readonly cells = new Cells("cells");
  private readonly mask = new Mask(SLOTS.besideZones);
  private readonly solids = HAZARDS.map((grade) => new Blocks(grade));
  private readonly grid = new Strokes("grid");
  private readonly outline = new Strokes("outline");
  private readonly tracks = new Strokes("tracks", TRACKS_FADE_M);
  private readonly dots = new Strokes("dots");
  private matrix = new DOMMatrix();
  private floor: Zone[] = [];
  private blocks: Block[] = [];

  constructor(
    container: HTMLElement,
    start: Viewpoint,
    on: {
      ready: () => void;
      select: (zone: number | null) => void;
      move: (step: GridStep, bearing: number) => void;
    },
  ) {
    const map = (this.map = new MapLibre({
      container,
      style: { version: 8, transition: { duration: 0 }, sources: {}, layers: [] },
      ...start,
      minZoom: 1,
      maxZoom: 21,
      attributionControl: false,
      fadeDuration: 0,
      locale: { "Map.Title": words.map.canvas },
    }));
    this.camera = new Camera(map);

    const lineColour = colour("map-grid");
    const regrid = () => {
      const { lines, step } = grid(map, this.camera.origin);
      this.grid.showStrokes(lines.map((points) => ({ points, widthPx: 1, colour: lineColour })));
      on.move(step, map.getBearing());
    };
    map.on("move", regrid);
    map.on("webglcontextlost", () => (this.isGone = true));
    map.on("click", ({ point, lngLat }) => {
      if (this.tool) {
        this.tool(lngLat.wrap().toArray());
        return;
      }
      const zone = this.zoneAt(point);
      on.select(zone?.id ?? null);
      for (const listener of this.bareTaps) listener(zone ? null : point);
    });
    void map.once("style.load", () => {
      map.addLayer(this.grid);
      // It draws nothing, but learns the camera's matrix: MapLibre's own `project` knows no height.
      map.addLayer({
        id: SLOTS.base,
        type: "custom",
        render: (_, { defaultProjectionData: { mainMatrix } }) =>
          (this.matrix = new DOMMatrix([...mainMatrix])),
      });
      map.addLayer(this.cells);
      map.addLayer(this.mask);
      map.addLayer({
        id: SLOTS.keptClear,
        type: "custom",
        render(gl) {
          gl.depthMask(true);
          gl.clear(gl.DEPTH_BUFFER_BIT);
        },
      });
      for (const layer of [...this.solids, this.outline, this.tracks, this.dots]) map.addLayer(layer);
      regrid();
      on.ready();
    });
  }

  showZones(floor: Zone[], blocks: Block[], clean: Clean) {
    [this.floor, this.blocks] = [floor, blocks];
    this.cells.showZones(floor, clean);
    for (const solids of this.solids) solids.showBlocks(blocks);
  }

  keepClearOf(zones: Zone[], marginM: number) {
    this.mask.cover(zones, marginM);
  }

  showDrones(drones: Drone[], lift: number) {
    const { tracks, dots } = fleetStrokes(drones, lift);
    this.tracks.showStrokes(tracks);
    this.dots.showStrokes(dots);
  }

  showSelected(zone: Zone | Block | undefined) {
    const corners = zone ? cornersOf(zone) : [];
    const heightsM = zone && "lowM" in zone ? [zone.lowM, zone.highM] : [0];
    const lines = [
      ...heightsM.map((heightM) => [...corners, ...corners.slice(0, 1)].map((at): Point => [...at, heightM])),
      ...(heightsM.length > 1 ? corners : []).map((at) => heightsM.map((heightM): Point => [...at, heightM])),
    ];
    const pens = [
      { widthPx: 6, colour: colour("map") },
      { widthPx: 2.5, colour: colour("ink") },
    ];
    this.outline.showStrokes(pens.flatMap((pen) => lines.map((points) => ({ ...pen, points }))));
  }

  /** Zones let a base map show through, until the returned function is called. */
  seeThrough(opacity: number) {
    this.cells.opacity = opacity;
    return () => void (this.cells.opacity = 1);
  }

  /** Taps go to `tool`, until the returned function is called. */
  takeTaps(tool: (at: LonLat) => void) {
    this.tool = tool;
    this.camera.hold();
    return () => void (this.tool = null);
  }

  /** Tells where each tap met no measured zone, or null where it met one, until the returned function is called. */
  onBareTap(listener: (pixel: Pixel | null) => void) {
    this.bareTaps.add(listener);
    return () => void this.bareTaps.delete(listener);
  }

  /** Where the last frame drew a point, in pixels, or null behind the camera. */
  project([lon, lat, heightM = 0]: Point) {
    const lng = nearTo(this.map.getCenter().lng, lon);
    const { x, y, w } = this.matrix.transformPoint(MercatorCoordinate.fromLngLat({ lng, lat }, heightM));
    const { width, height } = this.map.getCanvas();
    const half = 0.5 / this.map.getPixelRatio();
    return w > 0 ? { x: (1 + x / w) * width * half, y: (1 - y / w) * height * half } : null;
  }

  remove() {
    this.isGone = true;
    this.map.remove();
  }

  /** What is drawn on top at a pixel: the worst solid there, else the zone on the floor. */
  private zoneAt(pixel: Pixel) {
    const hits = this.blocks.filter((block) => {
      const corners = [block.lowM, block.highM].flatMap((heightM) =>
        cornersOf(block).flatMap((at) => this.project([...at, heightM]) ?? []),
      );
      const spans = (axis: "x" | "y") =>
        corners.some((at) => at[axis] <= pixel[axis]) && corners.some((at) => at[axis] >= pixel[axis]);
      return spans("x") && spans("y");
    });
    const awayPx = (zone: Zone, heightM = 0) => {
      const at = this.project([...centreOf(zone), heightM]);
      return at ? Math.hypot(at.x - pixel.x, at.y - pixel.y) : Infinity;
    };
    const { lng, lat } = this.map.unproject(pixel).wrap();
    const byGrade = (a: Zone, b: Zone) => rank(b.worse ?? b.grade) - rank(a.worse ?? a.grade);
    return (
      hits.sort((a, b) => rank(b.grade) - rank(a.grade) || awayPx(a, a.highM) - awayPx(b, b.highM))[0] ??
      this.floor.filter((zone) => awayPx(zone) < REACH_PX).sort(byGrade)[0] ??
      this.floor.find(
        ({ west, south, east, north }) => west <= lng && lng < east && south <= lat && lat < north,
      )
    );
  }
}
