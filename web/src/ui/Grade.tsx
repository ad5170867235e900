import type { Grade } from "../api/types";
import { t } from "../text";

export const TILE_PX = 8;

/** One tile of each grade's pattern, for the map and the swatches alike. */
export const PATTERNS: Record<Grade, { path: string; width: number }> = {
  safe: { path: "", width: 0 },
  unknown: { path: "M2 2h.01M6 6h.01", width: 1.6 },
  light: { path: "M-1 1l2-2M0 8l8-8M7 9l2-2", width: 0.9 },
  moderate: { path: "M-1 2h10M-1 6h10", width: 1.1 },
  severe: { path: "M-1 -1l10 10M-1 9l10-10", width: 1 },
};

const TILES = [0, 1].flatMap((x) => [0, 1].map((y) => `translate(${x * TILE_PX} ${y * TILE_PX})`));

export function Swatch({ grade }: { grade: Grade }) {
  const { path, width } = PATTERNS[grade];
  return (
    <svg
      className="swatch"
      viewBox="0 0 16 16"
      aria-hidden
      style={{ background: `var(--${grade})`, stroke: `var(--${grade}-mark)` }}
    >
      {TILES.map((transform) => (
        <path key={transform} d={path} transform={transform} strokeWidth={width} strokeLinecap="round" />
      ))}
    </svg>
  );
}

export function GradeLabel({ grade }: { grade: Grade }) {
  return (
    <span className="grade">
      <Swatch grade={grade} />
      {t.grades[grade]}
    </span>
  );
}
