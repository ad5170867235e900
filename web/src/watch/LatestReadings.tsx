import { memo } from "react";
import { API } from "../api/client";
import { GASES, type Reading } from "../api/types";
import { useLive, useSite } from "../live/context";
import { readingKey } from "../live/feed";
import { href } from "../shell/route";
import { t } from "../text";
import { height } from "../text/format";
import { said } from "../text/said";
import { Concentration } from "../ui/Concentration";
import { ReadingGrade } from "../ui/ReadingGrade";
import { Icon } from "../ui/Icon";
import { Empty, Panel, Table } from "../ui/layout";
import { Time } from "../ui/time";
import { words } from "./words";

export function ReadingNotes({ reading }: { reading: Reading }) {
  const missing = GASES.filter((gas) => reading.not_measured.split(" ").includes(gas)).map(
    (gas) => t.gases[gas],
  );
  return (
    <>
      {reading.flags
        .split(" ")
        .filter(Boolean)
        .map((flag) => (
          <span key={flag} className="tag">
            {words.readings.flags[flag] ?? flag}
          </span>
        ))}
      {reading.grade !== "safe" && said(reading.reason)}
      {missing.length > 0 && <span className="tag">{words.readings.notMeasured(missing.join(", "))}</span>}
    </>
  );
}

const Row = memo(function Row({ reading }: { reading: Reading }) {
  const { site } = useSite();
  return (
    <tr>
      <td>
        <Time time={reading.time} />
      </td>
      <td>
        <a href={href(site.id, "devices", reading.device)}>{reading.device}</a>
      </td>
      <td>
        <ReadingGrade reading={reading} />
      </td>
      <td className="number">{height(reading.height_m)}</td>
      {GASES.map((gas) => (
        <td key={gas} className="number gas">
          <Concentration gas={gas} of={reading} />
        </td>
      ))}
      <td className="notes" title={said(reading.reason)}>
        <ReadingNotes reading={reading} />
      </td>
    </tr>
  );
});

export function LatestReadings() {
  const { site } = useSite();
  const readings = useLive((live) => live.readings);
  const downloads = (["csv", "geojson"] as const).map((format) => (
    <a key={format} className="button" href={`${API}/sites/${site.id}/readings.${format}`} download>
      <Icon name="download" />
      {words.readings[format]}
    </a>
  ));
  const { time, terminal, grade, reason } = t.columns;
  const numbers = [t.columns.height, ...GASES.map((gas) => t.gases[gas])];
  return (
    <Panel
      title={words.readings.title}
      className="readings"
      tools={
        <>
          <span className="quiet">{words.readings.unitNote}</span>
          {downloads}
        </>
      }
    >
      {readings.length === 0 ? (
        <Empty>{words.readings.empty}</Empty>
      ) : (
        <Table
          columns={[
            time,
            terminal,
            grade,
            ...numbers.map((name): [string, string] => [name, "number"]),
            reason,
          ]}
        >
          {readings.map((reading) => (
            <Row key={readingKey(reading)} reading={reading} />
          ))}
        </Table>
      )}
    </Panel>
  );
}
