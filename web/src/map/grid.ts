import type { LngLatLike, Map as MapLibre } from "maplibre-gl";
import { cssVariable } from "../ui/theme";

const MIN_STEP_PX = 56;

export interface GridStep {
  metres: number;
  pixels: number;
}

/** Draws lines a round number of metres apart through `origin`, on a canvas that lies under the map. */
export function drawGrid(canvas: HTMLCanvasElement, map: MapLibre, origin: LngLatLike): GridStep {
  const { clientWidth: width, clientHeight: height } = canvas;
  const metresPerPixel = map.unproject([0, height / 2]).distanceTo(map.unproject([10, height / 2])) / 10;
  const least = MIN_STEP_PX * metresPerPixel;
  const decade = 10 ** Math.floor(Math.log10(least));
  const metres = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
  const pixels = metres / metresPerPixel;

  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = cssVariable("map-grid");
  const through = map.project(origin);
  for (let x = through.x % pixels; x < width; x += pixels) pen.fillRect(Math.round(x), 0, 1, height);
  for (let y = through.y % pixels; y < height; y += pixels) pen.fillRect(0, Math.round(y), width, 1);
  return { metres, pixels };
}
