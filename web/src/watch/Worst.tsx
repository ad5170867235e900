import { useIsLive, useLive } from "../live/context";
import { t } from "../text";
import { height } from "../text/format";
import { Swatch } from "../ui/Grade";
import { Panel } from "../ui/layout";
import { Age } from "../ui/time";
import { words } from "./words";

export function Worst({ band, onShow }: { band: string; onShow: (zone: string) => void }) {
  const worst = useLive((live) => live.worst);
  const isLive = useIsLive();
  const hazard = worst && worst.grade !== "safe" && worst.grade !== "unknown" ? worst : null;
  // Never green: however clean the zones flown, the site as a whole is not known to be safe.
  const grade = hazard?.grade ?? "unknown";
  const calm = !isLive ? t.grades.unknown : worst ? words.worst.noHazard : words.worst.nothing;
  return (
    <Panel title={words.worst.title(band)} className="worst">
      <div className="body">
        <p className={hazard ? "verdict hazard" : "verdict"}>
          <Swatch grade={grade} />
          {hazard ? t.grades[grade] : calm}
        </p>
        <p>{hazard?.reason ?? (isLive ? words.worst.unknownElsewhere : words.worst.offline)}</p>
        {hazard && (
          <p className="row spread quiet">
            <span>
              <Age time={hazard.time} />
              {hazard.shows_through &&
                words.worst.elsewhere(hazard.height_m === null ? null : height(hazard.height_m))}
            </span>
            <button className="link" onClick={() => onShow(hazard.id)}>
              {words.worst.show}
            </button>
          </p>
        )}
      </div>
    </Panel>
  );
}
