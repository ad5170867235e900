import type { Feature } from "geojson";
import {
  type ExpressionSpecification,
  type FilterSpecification,
  LngLat,
  MercatorCoordinate,
} from "maplibre-gl";
import { useLayoutEffect, useMemo } from "react";
import { type Gas, HAZARDS } from "../api/types";
import { t } from "../text";
import { cssVariable } from "../ui/theme";
import { type Layer, layerId, useFeatures, useMap } from "./context";
import type { Estimate, Source } from "./estimate";
import { EstimateTip } from "./EstimateTip";
import { Pin } from "./Pin";
import { words } from "./words";

const CIRCLE_POINTS = 48;
const FIRST_WAYPOINTS = 3;
const [GREEN, GREEN_EDGE, HAZARD] = [layerId("estimate", 0), layerId("estimate", 1), layerId("estimate", 2)];
const TAPPED = [GREEN, HAZARD];

function byHazard(suffix: string): ExpressionSpecification {
  const of = (grade: string) => cssVariable(grade + suffix);
  return ["match", ["get", "grade"], "light", of("light"), "moderate", of("moderate"), of("severe")];
}
const IS_SAFE: FilterSpecification = ["==", ["get", "grade"], "safe"];
const IS_HAZARD: FilterSpecification = ["in", ["get", "grade"], ["literal", HAZARDS]];

/** Measured zones are solid, square and patterned. These are pale, curved and plain, with a dotted edge. */
const layers = (): Layer[] => [
  {
    slot: "besideZones",
    type: "fill",
    filter: IS_SAFE,
    paint: { "fill-color": cssVariable("safe"), "fill-opacity": 0 },
  },
  {
    slot: "besideZones",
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

function circle({ at, radiusM }: Leak): Feature {
  const centre = MercatorCoordinate.fromLngLat(at);
  const radius = radiusM * centre.meterInMercatorCoordinateUnits();
  const coordinates = Array.from({ length: CIRCLE_POINTS + 1 }, (_, i) => {
    const angle = (2 * Math.PI * i) / CIRCLE_POINTS;
    return new MercatorCoordinate(centre.x + radius * Math.cos(angle), centre.y + radius * Math.sin(angle))
      .toLngLat()
      .toArray();
  });
  return { type: "Feature", properties: { source: true }, geometry: { type: "LineString", coordinates } };
}

interface Props {
  estimate: Estimate;
  earnsGreen: boolean;
  hasAllWaypoints: boolean;
}

export function EstimateLayer({ estimate, earnsGreen, hasAllWaypoints }: Props) {
  const { map } = useMap();
  const { features: zones, sources, waypoints } = estimate;
  const features = useMemo(
    () => [
      ...zones.filter(({ properties }) => earnsGreen || properties.grade !== "safe"),
      ...leaksOf(sources).map(circle),
    ],
    [zones, sources, earnsGreen],
  );
  useFeatures("estimate", features, layers);
  // New data takes a round through the worker. The green must go in the very next frame.
  useLayoutEffect(() => {
    if (!map.getLayer(GREEN)) return;
    map.setPaintProperty(GREEN, "fill-opacity", earnsGreen ? 0.16 : 0);
    map.setPaintProperty(GREEN_EDGE, "line-opacity", Number(earnsGreen));
  }, [map, features, earnsGreen]);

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
      <EstimateTip layers={TAPPED} />
    </>
  );
}
