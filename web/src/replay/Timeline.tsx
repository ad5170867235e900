import { useEffect, useEffectEvent, useState } from "react";
import { useSite } from "../live/context";
import type { Period } from "../map/view";
import { local, unixS } from "../text/format";
import { Choice } from "../ui/form";
import { Icon } from "../ui/Icon";
import type { FlightDetail } from "./flights";
import { words } from "./words";

const SPEEDS = [1, 10, 60];
const FRAME_MS = 100;

interface Props extends Period {
  stretches: FlightDetail["stretches"];
  atS: number;
  onMove: (atS: number) => void;
}

/** A slider over a strip of the grades that the drone met. */
export function Timeline({ fromS, toS, stretches, atS, onMove }: Props) {
  const { site } = useSite();
  const [speed, setSpeed] = useState(10);
  const [isPlaying, setPlaying] = useState(false);
  const spanS = Math.max(toS - fromS, 1e-3);
  const clock = (timeS: number) => local(timeS, site.timezone).time;
  const percent = (seconds: number) => `${(100 * seconds) / spanS}%`;

  const advance = useEffectEvent((seconds: number) => {
    onMove(Math.min(atS + seconds * speed, toS));
    if (atS + seconds * speed >= toS) setPlaying(false);
  });
  useEffect(() => {
    if (!isPlaying) return;
    let lastMs = performance.now();
    const timer = setInterval(() => {
      const nowMs = performance.now();
      advance((nowMs - lastMs) / 1000);
      lastMs = nowMs;
    }, FRAME_MS);
    return () => clearInterval(timer);
  }, [isPlaying]);

  function toggle() {
    if (!isPlaying && atS >= toS) onMove(fromS);
    setPlaying(!isPlaying);
  }

  return (
    <section className="panel timeline" aria-label={words.timeline}>
      <button className="primary" onClick={toggle}>
        <Icon name={isPlaying ? "pause" : "play"} />
        {isPlaying ? words.pause : words.play}
      </button>
      <time className="quiet">{clock(fromS)}</time>
      <div className="slider">
        <div className="strip">
          {stretches.map(({ start, end, grade }) => (
            <span
              key={grade + start}
              style={{
                left: percent(unixS(start) - fromS),
                width: percent(unixS(end) - unixS(start)),
                background: `var(--${grade})`,
              }}
            />
          ))}
        </div>
        <input
          type="range"
          aria-label={words.time}
          aria-valuetext={clock(atS)}
          max={Math.ceil(spanS)}
          value={atS >= toS ? Math.ceil(spanS) : Math.round(atS - fromS)}
          onChange={({ target }) => onMove(Math.min(fromS + target.valueAsNumber, toS))}
        />
      </div>
      <time className="quiet">{clock(toS)}</time>
      <Choice
        label={words.speed}
        options={SPEEDS.map((times) => [times, `${times}×`])}
        value={speed}
        onChange={setSpeed}
      />
    </section>
  );
}
