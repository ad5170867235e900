import { useEffect, useRef, useState } from "react";
import { useDevices } from "../api/queries";
import { useSite } from "../live/context";
import { length } from "../text/format";
import { Icon, IconButton } from "../ui/Icon";
import type { GridStep } from "./grid";
import { HazardMap } from "./hazardMap";
import { words } from "./words";

export function MapCanvas({
  selected,
  onSelect,
}: {
  selected: string | null;
  onSelect: (zone: string | null) => void;
}) {
  const { site, feed } = useSite();
  const devices = useDevices(site.id).data?.items;
  const container = useRef<HTMLDivElement>(null);
  const grid = useRef<HTMLCanvasElement>(null);
  const map = useRef<HazardMap>(null);
  const [step, setStep] = useState<GridStep>();

  useEffect(() => {
    if (!container.current || !grid.current) return;
    const made = (map.current = new HazardMap(container.current, grid.current, feed, {
      onSelect,
      onGrid: setStep,
    }));
    return () => made.remove();
  }, [feed, onSelect]);
  useEffect(() => map.current?.setDevices(devices ?? []), [devices]);
  useEffect(() => map.current?.select(selected), [selected]);

  return (
    <>
      <canvas ref={grid} className="layer" />
      <div ref={container} className="layer" />
      <div className="map-tools">
        <span className="north" role="img" aria-label={words.map.northUp}>
          <Icon name="north" />
          {words.map.north}
        </span>
        <IconButton name="plus" label={words.map.zoomIn} onClick={() => map.current?.zoomBy(1)} />
        <IconButton name="minus" label={words.map.zoomOut} onClick={() => map.current?.zoomBy(-1)} />
        <IconButton name="fit" label={words.map.fit} onClick={() => map.current?.fit()} />
      </div>
      {step && (
        <div className="scale">
          <span style={{ width: step.pixels }} />
          {words.map.grid(length(step.metres))}
        </div>
      )}
    </>
  );
}
