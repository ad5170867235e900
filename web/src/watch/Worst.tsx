import { useIsLive, useLive, useSite } from "../live/context";
import { bandOf } from "../live/zones";
import { bandName } from "../map/bands";
import { t } from "../text";
import { height } from "../text/format";
import { said } from "../text/said";
import { Swatch } from "../ui/Grade";
import { Panel } from "../ui/layout";
import { Age } from "../ui/time";
import { words } from "./words";

export function Worst({ band, onShow }: { band: number; onShow: (zone: number) => void }) {
  const { site } = useSite();
  const hazard = useLive((live) => live.worst.find(({ id }) => bandOf(id) === band));
  const isFlown = useLive((live) => live.zones.some((zone) => zone.band === band));
  const isLive = useIsLive();
  // Never green: however clean the zones flown, the site as a whole is not known to be safe.
  const grade = hazard?.grade ?? "unknown";
  const calm = !isLive ? t.grades.unknown : isFlown ? words.worst.noHazard : words.worst.nothing;
  return (
    <Panel title={words.worst.title(bandName(site, band))} className="worst">
      <div className="body">
        <p className={hazard ? "verdict hazard" : "verdict"}>
          <Swatch grade={grade} />
          {hazard ? t.grades[grade] : calm}
        </p>
        <p>{hazard ? said(hazard.reason) : isLive ? words.worst.unknownElsewhere : words.worst.offline}</p>
        {hazard && (
          <p className="row spread quiet">
            <span>
              <Age time={hazard.time} />
              {hazard.shows_through &&
                words.worst.elsewhere(hazard.height_m === null ? null : height(hazard.height_m))}
            </span>
            <button className="link" onClick={() => onShow(Number(hazard.id))}>
              {words.worst.show}
            </button>
          </p>
        )}
      </div>
    </Panel>
  );
}
