import type { ExpressionSpecification } from "maplibre-gl";
import { cssVariable } from "../ui/theme";

/** The theme's colour for a feature's hazard `grade`. */
export function byHazard(suffix: "" | "-line"): ExpressionSpecification {
  const of = (grade: string) => cssVariable(grade + suffix);
  return ["match", ["get", "grade"], "light", of("light"), "moderate", of("moderate"), of("severe")];
}
