import type { Grade } from "../api/types";
import { words } from "../map/words";
import { t } from "../text";
import { Swatch } from "../ui/Grade";

/** What is past is never called safe. Inside `.past` its swatch is not green either. */
export const PastGrade = ({ grade }: { grade: Grade }) => (
  <span className="grade">
    <Swatch grade={grade} />
    {grade === "safe" ? words.zone.wasSafe : t.grades[grade]}
  </span>
);
