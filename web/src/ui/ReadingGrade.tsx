import type { Reading } from "../api/types";
import { useLive, useSite } from "../live/context";
import { unixS } from "../text/format";
import { GradeLabel } from "./Grade";

/** A reading keeps its grade, but loses its green once it is too old to make a zone safe. */
export function ReadingGrade({ reading }: { reading: Reading }) {
  const { site } = useSite();
  const isOld = useLive((live) => live.nowS - unixS(reading.time) > site.fresh_s);
  return (
    <span className={isOld ? "no-green" : undefined}>
      <GradeLabel grade={reading.grade} />
    </span>
  );
}
