import { GRADES } from "../api/types";
import { useIsLive, useLive, useSite } from "../live/context";
import { t } from "../text";
import { span } from "../text/format";
import { Swatch } from "../ui/Grade";
import { Panel } from "../ui/layout";
import { words } from "./words";

export function Legend() {
  const { site, limits } = useSite();
  const known = useLive((live) => live.counts);
  const counts = useIsLive() ? known : { ...known, safe: 0, unknown: known.unknown + known.safe };
  return (
    <Panel title={words.legend.title} className="legend" tools={<span className="quiet">{words.legend.zones}</span>}>
      <ul>
        {GRADES.toReversed().map((grade) => (
          <li key={grade}>
            <Swatch grade={grade} />
            <p>
              <strong>{t.grades[grade]}</strong> {limits.meanings[grade]}
            </p>
            <data value={grade}>{counts[grade].toLocaleString(t.locale)}</data>
          </li>
        ))}
        <li>
          <span className="swatch blank" />
          <p>
            <strong>{words.legend.blank}</strong> {words.legend.blankMeaning}
          </p>
        </li>
        <li>
          <span className="swatch old" />
          <p>
            <strong>{words.legend.old}</strong> {words.legend.oldMeaning(span(site.fresh_s))}
          </p>
        </li>
      </ul>
      <footer className="quiet">{limits.title}</footer>
    </Panel>
  );
}
