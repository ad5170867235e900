import { useLive, useSite } from "../live/context";
import { t } from "../text";
import { moment, span, unixS } from "../text/format";

/** In the site's time zone. */
export function useTime(time: string | null) {
  const { site } = useSite();
  // Only the date of now matters, and midnight falls on a whole quarter of an hour in every zone.
  const nowS = useLive((live) => Math.floor(live.nowS / 900) * 900);
  return time === null ? t.none : moment(unixS(time), nowS, site.timezone);
}

export function Time({ time }: { time: string | null }) {
  return <time dateTime={time ?? undefined}>{useTime(time)}</time>;
}

/** By the server's clock. */
export function Age({ time }: { time: string | null }) {
  return useLive((live) => (time === null ? t.none : t.ago(span(live.nowS - unixS(time)))));
}

export const TimeAndAge = ({ time }: { time: string | null }) => (
  <>
    <Time time={time} />{" "}
    {time && (
      <span className="quiet age">
        <Age time={time} />
      </span>
    )}
  </>
);
