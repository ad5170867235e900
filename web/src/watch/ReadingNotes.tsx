import { GASES, type Reading } from "../api/types";
import { t } from "../text";
import { said } from "../text/said";
import { words } from "./words";

/** A reading's flags, why it is not safe, and the gases that it lacks. */
export function ReadingNotes({ reading }: { reading: Reading }) {
  const flags = reading.flags.split(" ").filter(Boolean);
  const missing = GASES.filter((gas) => reading.not_measured.split(" ").includes(gas));
  return (
    <>
      {flags.map((flag) => (
        <span key={flag} className="tag">
          {words.readings.flags[flag] ?? flag}
        </span>
      ))}
      {reading.grade !== "safe" && said(reading.reason)}
      {missing.length > 0 && (
        <span className="tag">
          {words.readings.notMeasured(missing.map((gas) => t.gases[gas]).join(", "))}
        </span>
      )}
    </>
  );
}
