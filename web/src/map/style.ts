import type { FeatureCollection } from "geojson";
import type { FilterSpecification, LayerSpecification, StyleSpecification } from "maplibre-gl";
import { type Grade, HAZARDS } from "../api/types";
import { PATTERNS, TILE_PX } from "../ui/Grade";
import { cssVariable } from "../ui/theme";

export const PATTERN_RATIO = 2;

export const collection = (features: FeatureCollection["features"]): FeatureCollection => ({
  type: "FeatureCollection",
  features,
});

export function patternImage(grade: Grade) {
  const size = TILE_PX * PATTERN_RATIO;
  const pen = new OffscreenCanvas(size, size).getContext("2d") as OffscreenCanvasRenderingContext2D;
  pen.scale(PATTERN_RATIO, PATTERN_RATIO);
  pen.fillStyle = cssVariable(grade);
  pen.fillRect(0, 0, TILE_PX, TILE_PX);
  pen.strokeStyle = cssVariable(`${grade}-mark`);
  pen.lineWidth = PATTERNS[grade].width;
  pen.lineCap = "round";
  pen.stroke(new Path2D(PATTERNS[grade].path));
  return pen.getImageData(0, 0, size, size);
}

const gradeIn = (...grades: Grade[]): FilterSpecification => ["in", ["get", "grade"], ["literal", grades]];

/**
 * Safe zones are drawn as unknown, with green laid over them. The green can so be taken away
 * in the next frame, with no work on the data. Worse grades lie on top, for when zones are under a pixel.
 */
export function mapStyle(): StyleSpecification {
  const ink = cssVariable("ink");
  const paper = cssVariable("map");
  const accent = cssVariable("accent");
  const empty = { type: "geojson", data: collection([]) } as const;
  const hazards = HAZARDS.map((grade): LayerSpecification => ({
    id: grade,
    type: "fill",
    source: "zones",
    filter: gradeIn(grade),
    paint: { "fill-pattern": grade },
  }));
  return {
    version: 8,
    transition: { duration: 0 },
    sources: {
      // Simplifying would drop small zones from a wide view, hazards among them.
      zones: { ...empty, promoteId: "id", tolerance: 0, buffer: 8 },
      tracks: empty,
      drones: empty,
      selected: empty,
    },
    layers: [
      {
        id: "unknown",
        type: "fill",
        source: "zones",
        filter: gradeIn("safe", "unknown"),
        paint: { "fill-pattern": "unknown", "fill-antialias": false },
      },
      {
        id: "safe",
        type: "fill",
        source: "zones",
        filter: gradeIn("safe"),
        paint: { "fill-color": cssVariable("safe"), "fill-opacity": 0, "fill-antialias": false },
      },
      ...hazards,
      {
        id: "edges",
        type: "line",
        source: "zones",
        minzoom: 16,
        paint: { "line-color": paper, "line-width": 0.5, "line-opacity": 0.3 },
      },
      {
        id: "stale",
        type: "line",
        source: "zones",
        filter: ["get", "stale"],
        paint: {
          "line-color": ink,
          "line-dasharray": [2, 2],
          "line-width": ["interpolate", ["linear"], ["zoom"], 14, 0, 17, 1.2],
        },
      },
      {
        id: "tracks",
        type: "line",
        source: "tracks",
        layout: { "line-join": "round" },
        paint: { "line-color": accent, "line-width": 1.2, "line-opacity": 0.5 },
      },
      {
        id: "selected-halo",
        type: "line",
        source: "selected",
        paint: { "line-color": paper, "line-width": 6 },
      },
      { id: "selected", type: "line", source: "selected", paint: { "line-color": ink, "line-width": 2.5 } },
      {
        id: "drones",
        type: "circle",
        source: "drones",
        paint: {
          "circle-radius": 6,
          "circle-color": ["case", ["get", "live"], accent, paper],
          "circle-stroke-color": ["case", ["get", "live"], paper, ink],
          "circle-stroke-width": 2,
        },
      },
    ],
  };
}
