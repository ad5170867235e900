import { MercatorCoordinate } from "maplibre-gl";
import type { LonLat } from "../map/geometry";
import type { Corners } from "./baseMaps";

/** A complex number: east + i south on the Mercator plane, or right + i down in a picture. */
type Z = [number, number];

const plus = ([a, b]: Z, [c, d]: Z): Z => [a + c, b + d];
const minus = ([a, b]: Z, [c, d]: Z): Z => [a - c, b - d];
const times = ([a, b]: Z, [c, d]: Z): Z => [a * c - b * d, a * d + b * c];
const over = (z: Z, [c, d]: Z): Z => times(z, [c / (c * c + d * d), -d / (c * c + d * d)]);

function plane(at: LonLat): Z {
  const { x, y } = MercatorCoordinate.fromLngLat(at);
  return [x, y];
}

/** Where a picture lies: its pixel `p` is at `origin + p * step`. So it keeps its shape, and is never mirrored. */
export class Placement {
  private constructor(
    private readonly origin: Z,
    private readonly step: Z,
  ) {}

  /** With two of the picture's pixels at two places. */
  static through(pixelA: Z, a: LonLat, pixelB: Z, b: LonLat) {
    const step = over(minus(plane(b), plane(a)), minus(pixelB, pixelA));
    return new Placement(minus(plane(a), times(pixelA, step)), step);
  }

  /** False once two pins have met. */
  get hasSize() {
    return Math.hypot(...this.step) > 0 && this.step.every(Number.isFinite);
  }

  place(pixel: Z): LonLat {
    return new MercatorCoordinate(...plus(this.origin, times(pixel, this.step))).toLngLat().toArray();
  }

  pixel(at: LonLat) {
    return over(minus(plane(at), this.origin), this.step);
  }

  corners(width: number, height: number): Corners {
    return [this.place([0, 0]), this.place([width, 0]), this.place([width, height]), this.place([0, height])];
  }

  /** Slid along until `pixel` is at `to`. */
  moved(pixel: Z, to: LonLat) {
    return new Placement(minus(plane(to), times(pixel, this.step)), this.step);
  }

  /** Grown about `pixel`. */
  scaled(pixel: Z, factor: number) {
    return new Placement(this.origin, times(this.step, [factor, 0])).moved(pixel, this.place(pixel));
  }
}
