import { use } from "react";
import { SiteContext, useLive, useSite } from "../live/context";
import { t } from "../text";
import { dateAndTime, moment, OWN_ZONE, span, unixS } from "../text/format";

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

/** The site's, or the browser's while there is no site. */
export const useTimeZone = () => use(SiteContext)?.site.timezone ?? OWN_ZONE;

export function DateAndTime({ time }: { time: string }) {
  return <time dateTime={time}>{dateAndTime(time, useTimeZone())}</time>;
}

/** By the server's clock. */
export function Age({ time }: { time: string | null }) {
  return useLive((live) => (time === null ? t.none : t.ago(span(live.nowS - unixS(time)))));
}

export const TimeAndAge = ({ time }: { time: string | null }) => (
  <>
    <Time time={time} />{" "}
    {time && (
      <span className="quiet whole">
        <Age time={time} />
      </span>
    )}
  </>
);
