import type { Feature, Polygon } from "geojson";
import { type Concentrations, type Gas, type Grade, GRADES, type Hazard } from "../api/types";

/** One cell in one height band, as far as the map draws it. */
export interface Zone {
  id: number;
  band: number;
  grade: Grade;
  /** On one gas's map, the grade for all gases where that is worse. */
  worse: Grade | null;
  stale: boolean;
  showsThrough: boolean;
  west: number;
  south: number;
  east: number;
  north: number;
}

export interface ZoneFacts extends Concentrations, Record<`membership_${"safe" | Hazard}`, number | null> {
  id: string;
  grade: Grade;
  reason: string;
  count: number;
  time: string;
  last_time: string;
  height_m: number | null;
  shows_through: boolean;
  device: string;
  gas: Gas | null;
}

export type ZoneFeature = Feature<Polygon, ZoneFacts>;

export type Looks = Record<
  "id" | "grade" | "worse_grade" | "stale" | "shows_through" | "west" | "south" | "east" | "north",
  number[]
>;

export interface ZoneChanges {
  reset: boolean;
  looks: Looks;
  removed: number[];
  /** The worst hazard of each band that has one, for all gases. */
  worst: ZoneFeature[];
}

export const bandOf = (id: number | string) => Number(id) % 16;

export const zonesOf = ({ id, grade, worse_grade, stale, shows_through, west, south, east, north }: Looks) =>
  id.map((id, i): Zone => ({
    id,
    band: bandOf(id),
    grade: GRADES[grade[i] as number] as Grade,
    worse: worse_grade[i] ? (GRADES[worse_grade[i]] as Grade) : null,
    stale: stale[i] === 1,
    showsThrough: shows_through[i] === 1,
    west: west[i] as number,
    south: south[i] as number,
    east: east[i] as number,
    north: north[i] as number,
  }));

/** The zones of all height bands. `list` is the same array for as long as none of them changes. */
export class Zones {
  worst: ZoneFacts[] = [];
  private readonly byId = new Map<number, Zone>();
  private listed: Zone[] | null = null;

  apply({ reset, looks, removed, worst }: ZoneChanges) {
    if (reset) this.byId.clear();
    for (const id of removed) this.byId.delete(id);
    for (const zone of zonesOf(looks)) this.byId.set(zone.id, zone);
    if (reset || removed.length > 0 || looks.id.length > 0) this.listed = null;
    this.worst = worst.map(({ properties }) => properties);
  }

  /** Back to the grades for all gases, which understate no gas while its own map is on the way. */
  widen() {
    for (const zone of this.list)
      if (zone.worse) this.byId.set(zone.id, { ...zone, grade: zone.worse, worse: null });
    this.listed = null;
  }

  get list() {
    return (this.listed ??= [...this.byId.values()]);
  }
}
