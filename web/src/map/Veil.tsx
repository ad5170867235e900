import { useLayoutEffect, useRef } from "react";
import { useLive } from "../live/context";
import { words } from "./words";

// A page that is running takes the green away itself, well within this.
const SPARE_MS = 1000;

/**
 * Takes the colour out of the map if the page is too busy to redraw it by the time that its green runs out.
 *
 * A browser animates opacity on a thread of its own, so this happens even while no script can run.
 */
export function Veil() {
  const untilMs = useLive((live) => (live.link === "live" ? live.vouchedUntilMs : null));
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (untilMs === null) return;
    const duration = Math.max(untilMs + SPARE_MS - Date.now(), 0);
    const falling = element.current?.animate(
      { opacity: [0, 1] },
      { duration, easing: "step-end", fill: "forwards" },
    );
    return () => falling?.cancel();
  }, [untilMs]);
  return (
    <div ref={element} className="veil" aria-hidden>
      <p className="lost-banner">{words.map.stuck}</p>
    </div>
  );
}
