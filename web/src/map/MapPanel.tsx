import { type ReactNode, useState } from "react";
import { useDevices } from "../api/queries";
import { type Gas, GASES } from "../api/types";
import { Ground, type Tool } from "../basemap/Ground";
import { useSite } from "../live/context";
import { useRoute } from "../shell/route";
import { t } from "../text";
import { Choice } from "../ui/form";
import { Icon } from "../ui/Icon";
import { Boundary } from "../ui/layout";
import { bandName } from "./bands";
import { MapCanvas } from "./MapCanvas";
import { Measured } from "./Measured";
import type { Scene, View } from "./view";
import { words } from "./words";

const STRETCHES = [1, 3, 10];
// What a link to the map can open.
const TOOLS: Partial<Record<string, Tool>> = { layers: "menu", boundary: "boundary" };

/** The map with its controls. `children` lie on the map, and may use `useMap`. */
export function MapPanel({ scene, view, children }: { scene: Scene; view: View; children: ReactNode }) {
  const { site } = useSite();
  const simulated = useDevices(site.id).data?.items.some((device) => device.simulated);
  const [opened = ""] = useRoute().items;
  const [tool, setTool] = useState<Tool>(TOOLS[opened] ?? null);
  const [shown, setShown] = useState(view.selected);
  const { gas, band, isSolid, selected } = view;
  // A zone's card takes the menu's place, but never that of work which is not yet saved.
  if (shown !== selected) {
    setShown(selected);
    if (tool === "menu") setTool(null);
  }
  return (
    <section className="panel map" aria-label={words.map.label}>
      <header>
        <select
          aria-label={words.map.gas}
          value={gas ?? ""}
          onChange={({ target }) => view.setGas((target.value || null) as Gas | null)}
        >
          <option value="">{words.map.allGases}</option>
          {GASES.map((each) => (
            <option key={each} value={each}>
              {words.map.only(t.gases[each])}
            </option>
          ))}
        </select>
        {isSolid ? (
          <>
            <span className="quiet">{words.map.allHeights}</span>
            <Choice
              label={words.map.stretch}
              options={STRETCHES.map((times) => [times, `${times}×`])}
              value={view.stretch}
              onChange={view.setStretch}
            />
          </>
        ) : (
          <Choice
            label={words.map.height}
            options={site.band_edges_m.map((_, each) => [each, bandName(site, each)])}
            value={band}
            onChange={view.setBand}
          />
        )}
        <Choice
          label={words.map.view}
          options={[
            [false, words.map.flat],
            [true, words.map.solid],
          ]}
          value={isSolid}
          onChange={view.setSolid}
        />
      </header>
      {gas && (
        <p className="one-gas" role="status">
          <Icon name="warning" />
          <span>
            <strong>{words.map.oneGas(t.gases[gas])}</strong> {words.map.oneGasDetail}
          </span>
        </p>
      )}
      <div className="map-area">
        <Boundary>
          <MapCanvas onSelect={view.select}>
            {children}
            <Measured scene={scene} view={view} isBusy={tool !== null} />
            <Ground tool={tool} onTool={setTool} />
          </MapCanvas>
        </Boundary>
      </div>
      <footer>
        {words.map[isSolid ? "showingSolid" : "showing"](bandName(site, band))}
        {simulated && <span className="tag simulated">{words.map.simulated}</span>}
      </footer>
    </section>
  );
}
