import { GASES, HAZARDS, type Zone } from "../api/types";
import { useIsLive, useSite } from "../live/context";
import { t } from "../text";
import { amount, height, position } from "../text/format";
import { Concentration } from "../ui/Concentration";
import { GradeLabel } from "../ui/Grade";
import { IconButton } from "../ui/Icon";
import { Fact, Notice } from "../ui/layout";
import { TimeAndAge } from "../ui/time";
import { words } from "./words";

function centre({ geometry }: Zone) {
  const corners = (geometry.coordinates[0] as [number, number][]).slice(1);
  const mean = (axis: 0 | 1) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length;
  return { lon: mean(0), lat: mean(1) };
}

export function ZoneCard({ zone, onClose }: { zone: Zone; onClose: () => void }) {
  const { limits } = useSite();
  const facts = zone.properties;
  const wasSafe = !useIsLive() && facts.grade === "safe";
  return (
    <aside className="zone-card" aria-label={words.zone.title}>
      <h3>
        <GradeLabel grade={wasSafe ? "unknown" : facts.grade} />
        <IconButton name="cross" label={t.close} onClick={onClose} />
      </h3>
      <p>{wasSafe ? words.zone.offline : facts.reason}</p>
      {facts.shows_through && <Notice tone="warning">{words.zone.showsThrough}</Notice>}
      {facts.stale && <Notice tone="warning">{words.zone.stale}</Notice>}
      <dl>
        <Fact label={words.zone.measured}>
          <TimeAndAge time={facts.time} />
        </Fact>
        <Fact label={words.zone.lastFlown}>
          <TimeAndAge time={facts.last_time} />
        </Fact>
        <Fact label={t.columns.height}>
          {facts.height_m === null ? words.zone.unknownHeight : height(facts.height_m)}
        </Fact>
        <Fact label={t.columns.position}>{position(centre(zone))}</Fact>
        <Fact label={t.columns.terminal}>{facts.device}</Fact>
        <Fact label={t.columns.readings}>{facts.count}</Fact>
      </dl>
      <table>
        <thead>
          <tr>
            <th>{t.columns.gas}</th>
            <th className="number">{t.units.ppm}</th>
            <th className="number">{words.zone.limits}</th>
          </tr>
        </thead>
        <tbody>
          {GASES.map((gas) => (
            <tr key={gas}>
              <td>{t.gases[gas]}</td>
              <td className="number">
                <Concentration gas={gas} of={facts} />
              </td>
              <td className="number quiet">{amount(limits.gases[gas].light_ppm)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <h4>{words.zone.memberships}</h4>
      <dl className="stacked">
        {(["safe", ...HAZARDS] as const).map((grade) => (
          <Fact key={grade} label={t.grades[grade]}>
            {facts[`membership_${grade}`]?.toFixed(2) ?? t.none}
          </Fact>
        ))}
      </dl>
    </aside>
  );
}
