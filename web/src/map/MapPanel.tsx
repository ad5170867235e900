import { useDevices } from "../api/queries";
import { useLive, useSite } from "../live/context";
import { t } from "../text";
import { Choice } from "../ui/form";
import { Boundary } from "../ui/layout";
import { useTheme } from "../ui/theme";
import { bands } from "./bands";
import { MapCanvas } from "./MapCanvas";
import { ZoneCard } from "./ZoneCard";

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
    <section className="panel map" aria-label={t.map.label}>
      <header>
        <h2>{t.map.height}</h2>
        <Choice label={t.map.height} options={band.options} value={heightM} onChange={onHeight} />
      </header>
      <div className="map-area">
        <Boundary>
          <MapCanvas key={theme} selected={zone ? selected : null} onSelect={onSelect} />
        </Boundary>
        {isEmpty && (
          <p className="map-empty">
            <strong>{t.map.empty}</strong>
            {t.map.emptyDetail}
          </p>
        )}
        {zone && <ZoneCard zone={zone} onClose={() => onSelect(null)} />}
      </div>
      <footer>
        {t.map.showing(band.name)}
        {simulated && <span className="tag simulated">{t.map.simulated}</span>}
      </footer>
    </section>
  );
}
