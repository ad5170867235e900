import { useDevices } from "../api/queries";
import { useLive, useSite } from "../live/context";
import { Choice } from "../ui/form";
import { Boundary } from "../ui/layout";
import { useTheme } from "../ui/theme";
import { bands } from "./bands";
import { MapCanvas } from "./MapCanvas";
import { ZoneCard } from "./ZoneCard";
import { words } from "./words";

interface Props {
  heightM: number;
  onHeight: (heightM: number) => void;
  selected: string | null;
  onSelect: (zone: string | null) => void;
}

export function MapPanel({ heightM, onHeight, selected, onSelect }: Props) {
  const { site, feed } = useSite();
  const theme = useTheme();
  const simulated = useDevices(site.id).data?.items.some((device) => device.simulated);
  const isEmpty = useLive((live) => live.link === "live" && !live.worst);
  const zone = useLive(() => feed.zones.all.get(selected ?? ""));
  const band = bands(site, heightM);
  return (
    <section className="panel map" aria-label={words.map.label}>
      <header>
        <h2>{words.map.height}</h2>
        <Choice label={words.map.height} options={band.options} value={heightM} onChange={onHeight} />
      </header>
      <div className="map-area">
        <Boundary>
          <MapCanvas key={theme} selected={zone ? selected : null} onSelect={onSelect} />
        </Boundary>
        {isEmpty && (
          <p className="map-empty">
            <strong>{words.map.empty}</strong>
            {words.map.emptyDetail}
          </p>
        )}
        {zone && <ZoneCard zone={zone} onClose={() => onSelect(null)} />}
      </div>
      <footer>
        {words.map.showing(band.name)}
        {simulated && <span className="tag simulated">{words.map.simulated}</span>}
      </footer>
    </section>
  );
}
