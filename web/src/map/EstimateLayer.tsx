import { type FilterSpecification, LngLat } from "maplibre-gl";
import { useLayoutEffect, useMemo } from "react";
import { type Gas, HAZARDS } from "../api/types";
import type { Zone } from "../live/zones";
import { t } from "../text";
import { cssVariable } from "../ui/theme";
import { type Layer, layerId, useFeatures, useMap } from "./context";
import type { Estimate, Source } from "./estimate";
import { EstimateTip } from "./EstimateTip";
import { circle, isNear, type LonLat } from "./geometry";
import { byHazard } from "./paint";
import { Pin } from "./Pin";
import { words } from "./words";

const FIRST_WAYPOINTS = 3;
const [GREEN, GREEN_EDGE, HAZARD] = [layerId("estimate", 0), layerId("estimate", 1), layerId("estimate", 2)];
const TAPPED = [GREEN, HAZARD];

const IS_SAFE: FilterSpecification = ["==", ["get", "grade"], "safe"];
const IS_HAZARD: FilterSpecification = ["in", ["get", "grade"], ["literal", HAZARDS]];

/** Measured zones are solid, square and patterned. These are pale, curved and plain, with a dotted edge. */
const layers = (): Layer[] => [
  {
    slot: "keptClear",
    type: "fill",
    filter: IS_SAFE,
    paint: { "fill-color": cssVariable("safe"), "fill-opacity": 0 },
  },
  {
    slot: "keptClear",
    type: "line",
    filter: IS_SAFE,
    layout: { "line-cap": "round" },
    paint: {
      "line-color": cssVariable("safe-line"),
      "line-dasharray": [0, 1.7],
      "line-width": 2.4,
      "line-opacity": 0,
    },
  },
  {
    slot: "besideZones",
    type: "fill",
    filter: IS_HAZARD,
    paint: { "fill-color": byHazard(""), "fill-opacity": 0.32 },
  },
  {
    slot: "overZones",
    type: "line",
    filter: IS_HAZARD,
    layout: { "line-cap": "round" },
    paint: { "line-color": byHazard("-line"), "line-dasharray": [0, 1.7], "line-width": 2.4 },
  },
  {
    slot: "overZones",
    type: "line",
    filter: ["has", "source"],
    layout: { "line-cap": "round" },
    paint: { "line-color": cssVariable("ink"), "line-dasharray": [0, 2.5], "line-width": 1.8 },
  },
];

interface Leak {
  at: LngLat;
  radiusM: number;
  gases: Gas[];
}

/** Sources that cannot be told apart, as one mark whose circle holds all of theirs. */
function leaksOf(sources: Source[]) {
  const leaks: Leak[] = [];
  for (const { lon, lat, radius_m: radiusM, gas } of sources) {
    const at = new LngLat(lon, lat);
    const same = leaks.find((leak) => leak.at.distanceTo(at) <= 2 * Math.min(leak.radiusM, radiusM));
    if (same) {
      same.radiusM = Math.max(same.radiusM, same.at.distanceTo(at) + radiusM);
      same.gases.push(gas);
    } else leaks.push({ at, radiusM, gases: [gas] });
  }
  return leaks;
}

interface Props {
  estimate: Estimate;
  isOfBand: boolean;
  earnsGreen: boolean;
  /** Measured zones that have got worse since the estimate may have been checked against them. */
  setbacks: Zone[];
  hasAllWaypoints: boolean;
}

export function EstimateLayer({ estimate, isOfBand, earnsGreen, setbacks, hasAllWaypoints }: Props) {
  const hazardMap = useMap();
  const { map } = hazardMap;
  const { features: zones, sources, waypoints, reach_m: reachM } = estimate;
  const features = useMemo(
    () => [
      ...zones.filter(({ properties }) => (properties.grade === "safe" ? earnsGreen : isOfBand)),
      ...leaksOf(sources).map(({ at, radiusM }) => circle(at.toArray(), radiusM, { source: true })),
    ],
    [zones, sources, isOfBand, earnsGreen],
  );
  useFeatures("estimate", features, layers);
  // New data takes a round through the worker. The green must go in the very next frame.
  useLayoutEffect(() => {
    if (!map.getLayer(GREEN)) return;
    map.setPaintProperty(GREEN, "fill-opacity", earnsGreen ? 0.16 : 0);
    map.setPaintProperty(GREEN_EDGE, "line-opacity", Number(earnsGreen));
  }, [map, features, earnsGreen]);
  useLayoutEffect(() => hazardMap.keepClearOf(setbacks, reachM ?? 0), [hazardMap, setbacks, reachM]);
  const isGreenAt = (at: LonLat) => earnsGreen && !setbacks.some((zone) => isNear(zone, reachM ?? 0, at));

  return (
    <>
      {waypoints.slice(0, hasAllWaypoints ? undefined : FIRST_WAYPOINTS).map(({ lon, lat }, i) => (
        <Pin key={i} at={[lon, lat]}>
          <span className="waypoint" role="img" aria-label={words.estimate.waypoint(i + 1)}>
            {i + 1}
          </span>
          {i === 0 && <span className="map-label next">{words.estimate.waypoints}</span>}
        </Pin>
      ))}
      {leaksOf(sources).map(({ at, gases }, i) => (
        <Pin key={i} at={at.toArray()}>
          <span className="source-mark" />
          <span className={i % 2 ? "map-label guess above" : "map-label guess"}>
            {/* Said once, since labels hide zones. */}
            {i === 0 && <strong>{words.estimate.leak}</strong>}
            {gases.map((gas) => t.gases[gas]).join(" ")}
          </span>
        </Pin>
      ))}
      <EstimateTip layers={TAPPED} isGreenAt={isGreenAt} />
    </>
  );
}
