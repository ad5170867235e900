import { useIsLive, useLive } from "../live/context";
import { t } from "../text";
import { height } from "../text/format";
import { Swatch } from "../ui/Grade";
import { Panel } from "../ui/layout";
import { Age } from "../ui/time";

export function Worst({ band, onShow }: { band: string; onShow: (zone: string) => void }) {
  const worst = useLive((live) => live.worst);
  const isLive = useIsLive();
  const hazard = worst && worst.grade !== "safe" && worst.grade !== "unknown" ? worst : null;
  // Never green: however clean the zones flown, the site as a whole is not known to be safe.
  const grade = hazard?.grade ?? "unknown";
  const calm = !isLive ? t.grades.unknown : worst ? t.worst.noHazard : t.worst.nothing;
  return (
    <Panel title={t.worst.title(band)} className="worst">
      <div className="body">
        <p className={hazard ? "verdict hazard" : "verdict"}>
          <Swatch grade={grade} />
          {hazard ? t.grades[grade] : calm}
        </p>
        <p>{hazard?.reason ?? (isLive ? t.worst.unknownElsewhere : t.worst.offline)}</p>
        {hazard && (
          <p className="row spread quiet">
            <span>
              <Age time={hazard.time} />
              {hazard.shows_through &&
                t.worst.elsewhere(hazard.height_m === null ? null : height(hazard.height_m))}
            </span>
            <button className="link" onClick={() => onShow(hazard.id)}>
              {t.worst.show}
            </button>
          </p>
        )}
      </div>
    </Panel>
  );
}
