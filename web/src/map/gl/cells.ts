import { type Grade, GRADES, rank } from "../../api/types";
import type { Zone } from "../../live/zones";
import { PATTERNS, TILE_PX } from "../../ui/Grade";
import { cssVariable } from "../../ui/theme";
import { dataTexture, Shapes, type Uniform } from "./shapes";

/** How clean air is drawn: green, as in a replay, or not at all while nothing vouches for it. */
export type Clean = "safe" | "was-safe" | "unknown";

// Each is a colour of the theme. Those that are grades have their pattern too.
const TILES = [...GRADES, "was-safe", "map", "ink"] as const;
const tile = (name: (typeof TILES)[number]) => TILES.indexOf(name);
// However far out the view, a hazard does not shrink out of sight.
const LEAST_HAZARD_PX = 3;

const vertex = `
  out vec2 v_at;
  flat out vec2 v_size;
  flat out vec3 v_look;
  void main() {
    vec4 box = datum(0), look = datum(1);
    vec2 cells = vec2(datum(2).x, 1);
    vec2 corner = QUAD[gl_VertexID % 6];
    vec2 grown = max(look.w * u_pixel_m - (box.zw - box.xy), 0.) / 2.;
    gl_Position = u_matrix * vec4(mix(box.xy - grown, box.zw + grown, corner), 0, 1);
    v_size = (box.zw - box.xy + 2. * grown) / u_pixel_m / cells;
    v_at = corner * v_size * cells;
    v_look = look.xyz;
  }`;
const fragment = `
  uniform sampler2D u_tiles;
  uniform float u_opacity;
  in vec2 v_at;
  flat in vec2 v_size;
  flat in vec3 v_look; // the fill's tile, the frame's tile, and whether it is stale
  vec3 tile(float n) {
    int side = textureSize(u_tiles, 0).y;
    ivec2 at = ivec2(gl_FragCoord.xy) % side;
    return texelFetch(u_tiles, ivec2(int(n) * side + at.x, side - 1 - at.y), 0).rgb;
  }
  void main() {
    vec2 at = vec2(mod(v_at.x, v_size.x), v_at.y), inside = min(at, v_size - at);
    float edge = min(inside.x, inside.y), along = inside.x < inside.y ? at.y : at.x;
    bool isLarge = v_size.x > 8.;
    bool isDash = isLarge && v_look.z > 0. && edge < 1.2 && mod(along, 5.) < 2.5;
    vec3 rgb = tile(isDash ? ${tile("ink")}. : edge < max(v_size.x / 5., 2.) ? v_look.y : v_look.x);
    if (isLarge && edge < .5) rgb = mix(rgb, tile(${tile("map")}.), .3);
    paint = vec4(rgb, 1) * u_opacity;
  }`;

function tileSheet() {
  const side = Math.round(TILE_PX * devicePixelRatio);
  const pen = new OffscreenCanvas(side * TILES.length, side).getContext("2d", {
    willReadFrequently: true,
  }) as OffscreenCanvasRenderingContext2D;
  TILES.forEach((name, i) => {
    pen.save();
    pen.setTransform(side / TILE_PX, 0, 0, side / TILE_PX, i * side, 0);
    pen.clip(new Path2D(`M0 0h${TILE_PX}v${TILE_PX}H0z`));
    pen.fillStyle = cssVariable(name);
    pen.fillRect(0, 0, TILE_PX, TILE_PX);
    if (name in PATTERNS) {
      const { path, width } = PATTERNS[name as Grade];
      Object.assign(pen, { strokeStyle: cssVariable(`${name}-mark`), lineWidth: width, lineCap: "round" });
      pen.stroke(new Path2D(path));
    }
    pen.restore();
  });
  return pen.getImageData(0, 0, side * TILES.length, side);
}

/** Zones that look alike and follow each other in a row, which are drawn as one shape. */
function runsOf(zones: Zone[]) {
  const runs: { first: Zone; east: number; count: number }[] = [];
  let run: (typeof runs)[number] | undefined;
  for (const zone of zones) {
    const { grade, worse, stale, south } = run?.first ?? zone;
    const isAlike = zone.grade === grade && zone.worse === worse && zone.stale === stale;
    if (run && isAlike && zone.south === south && zone.west === run.east) {
      run.east = zone.east;
      run.count += 1;
    } else runs.push((run = { first: zone, east: zone.east, count: 1 }));
  }
  return runs;
}

/** Measured zones, flat on the ground. Later layers that heed depth are kept off them until it is cleared. */
export class Cells extends Shapes {
  opacity = 1;
  private tiles?: WebGLTexture;

  constructor(id: string) {
    super(id, { vertex, fragment, vertices: 6, numbers: 12 });
  }

  showZones(zones: Zone[], clean: Clean) {
    const worst = (zone: Zone) => rank(zone.worse ?? zone.grade);
    this.show((place) => {
      const numbers: number[] = [];
      // Worse grades lie on top, for when zones are under a pixel.
      for (const { first: zone, east, count } of runsOf(zones).sort(
        (a, b) => worst(a.first) - worst(b.first),
      )) {
        const own =
          zone.grade === "safe" ? clean : zone.worse && zone.grade === "unknown" ? "map" : zone.grade;
        const leastPx = worst(zone) > rank("unknown") ? LEAST_HAZARD_PX : 0;
        numbers.push(...place(zone.west, zone.north), ...place(east, zone.south));
        numbers.push(tile(own), tile(zone.worse ?? own), Number(zone.stale), leastPx, count, 0, 0, 0);
      }
      return numbers;
    });
  }

  protected draw(gl: WebGL2RenderingContext, vertices: number, uniform: Uniform) {
    gl.activeTexture(gl.TEXTURE1);
    if (!this.tiles) {
      this.tiles = dataTexture(gl);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, tileSheet());
    }
    gl.bindTexture(gl.TEXTURE_2D, this.tiles);
    gl.activeTexture(gl.TEXTURE0);
    gl.uniform1i(uniform("u_tiles"), 1);
    gl.uniform1f(uniform("u_opacity"), this.opacity);
    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.ALWAYS);
    gl.depthMask(true);
    gl.depthRange(0, 0);
    gl.drawArrays(gl.TRIANGLES, 0, vertices);
  }
}
