import { type Device, type Gas, GASES, type Reading } from "../api/types";
import { t } from "../text";
import { amount, height, position } from "../text/format";
import { Concentration } from "../ui/Concentration";
import { Empty, Fact, Panel } from "../ui/layout";
import { ReadingGrade } from "../ui/ReadingGrade";
import { TimeAndAge } from "../ui/time";
import { ReadingNotes } from "../watch/ReadingNotes";
import { words } from "./words";

type Status = "ok" | keyof typeof words.statuses;

/** What a sensor shows while it is not working is no gas. */
function Channel({ gas, of }: { gas: Gas; of: Reading }) {
  const status = (of as Reading & Record<`${Gas}_status`, Status>)[`${gas}_status`];
  const ppm = of[`${gas}_ppm`];
  if (status === "ok") return <Concentration gas={gas} of={of} />;
  if (status === "over_range")
    return <mark className="severe">{ppm === null ? words.statuses.over_range : `≥ ${amount(ppm)}`}</mark>;
  const isCounted = status === "frozen" || status === "unvouched";
  return (
    <>
      {isCounted && <Concentration gas={gas} of={of} />}{" "}
      <span className="tag caution">{words.statuses[status]}</span>
    </>
  );
}

function heightOf({
  height_m,
  height_above_takeoff_m,
}: Reading & { height_above_takeoff_m?: number | null }) {
  const aboveTakeoff = height_above_takeoff_m;
  return aboveTakeoff === null ? height(height_m) : words.aboveTakeoff(height(aboveTakeoff));
}

export function LatestPanel({ device: { latest, heard_at } }: { device: Device }) {
  return (
    <Panel title={words.latest}>
      {latest ? (
        <div className="body">
          <p className="row">
            <strong>
              <ReadingGrade reading={latest} />
            </strong>
            <ReadingNotes reading={latest} />
          </p>
          <dl className="stacked values">
            {GASES.map((gas) => (
              <Fact key={gas} label={t.withUnit(t.gases[gas], t.units.ppm)}>
                <Channel gas={gas} of={latest} />
              </Fact>
            ))}
          </dl>
          <dl>
            <Fact label={words.measured}>
              <TimeAndAge time={latest.time} />
            </Fact>
            <Fact label={words.heard}>
              <TimeAndAge time={heard_at} />
            </Fact>
            <Fact label={t.columns.position}>{position(latest)}</Fact>
            <Fact label={t.columns.height}>{heightOf(latest)}</Fact>
          </dl>
        </div>
      ) : (
        <Empty>{words.noReading}</Empty>
      )}
    </Panel>
  );
}
