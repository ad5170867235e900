import { type Grade, rank, type Zone, type ZoneChanges, type ZoneFacts } from "../api/types";

export interface ZoneSummary {
  counts: Record<Grade, number>;
  worst: ZoneFacts | null;
}

const excess = (zone: ZoneFacts) => (zone.value_ppm ?? 0) / (zone.limit_ppm ?? 1);

const isWorse = (a: ZoneFacts, b: ZoneFacts) =>
  (rank(a.grade) - rank(b.grade) || Number(b.stale) - Number(a.stale) || excess(a) - excess(b)) > 0;

/** The zones of one height band, and which of them the map has yet to draw. */
export class Zones {
  readonly all = new Map<string, Zone>();
  private undrawn: Set<string> | "all" = "all";
  private summarised: ZoneSummary | null = null;

  apply({ reset, features, removed }: ZoneChanges) {
    if (reset) {
      this.all.clear();
      this.forgetDrawn();
    }
    for (const id of removed) {
      this.all.delete(id);
      this.mark(id);
    }
    for (const zone of features) {
      const { id, grade, stale } = zone.properties;
      const before = this.all.get(id)?.properties;
      this.all.set(id, zone);
      // Most changes are a new count or time, which look the same on the map.
      if (before?.grade !== grade || before.stale !== stale) this.mark(id);
    }
    this.summarised = null;
  }

  forgetDrawn() {
    this.undrawn = "all";
  }

  get isRedrawDue() {
    return this.undrawn === "all";
  }

  takeUndrawn() {
    const ids = this.undrawn;
    this.undrawn = new Set();
    return ids;
  }

  get summary() {
    return (this.summarised ??= this.summarise());
  }

  private mark(id: string) {
    if (this.undrawn !== "all") this.undrawn.add(id);
  }

  private summarise(): ZoneSummary {
    const counts = { safe: 0, unknown: 0, light: 0, moderate: 0, severe: 0 };
    let worst: ZoneFacts | null = null;
    for (const { properties } of this.all.values()) {
      counts[properties.grade] += 1;
      if (!worst || isWorse(properties, worst)) worst = properties;
    }
    return { counts, worst };
  }
}
