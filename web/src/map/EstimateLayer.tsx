import type { Feature } from "geojson";
import { type ExpressionSpecification, type FilterSpecification, MercatorCoordinate } from "maplibre-gl";
import { useLayoutEffect, useMemo } from "react";
import { HAZARDS } from "../api/types";
import { t } from "../text";
import { cssVariable } from "../ui/theme";
import { type Layer, layerId, useFeatures, useMap } from "./context";
import type { Estimate, Source } from "./estimate";
import { Pin } from "./Pin";
import { words } from "./words";

const CIRCLE_POINTS = 48;
const DOTTED = { "line-dasharray": [0, 1.8], "line-width": 2.6 };

function byHazard(suffix: string): ExpressionSpecification {
  const of = (grade: string) => cssVariable(grade + suffix);
  return ["match", ["get", "grade"], "light", of("light"), "moderate", of("moderate"), of("severe")];
}
const IS_HAZARD: FilterSpecification = ["in", ["get", "grade"], ["literal", HAZARDS]];

/** Measured zones are solid, square and patterned. These are pale, curved and plain, with a dotted edge. */
const layers = (): Layer[] => [
  {
    slot: "underZones",
    type: "fill",
    filter: ["==", ["get", "grade"], "safe"],
    paint: { "fill-color": cssVariable("safe"), "fill-opacity": 0 },
  },
  {
    slot: "underZones",
    type: "fill",
    filter: IS_HAZARD,
    paint: { "fill-color": byHazard(""), "fill-opacity": 0.32 },
  },
  {
    slot: "overZones",
    type: "line",
    filter: IS_HAZARD,
    paint: { "line-color": cssVariable("map"), "line-width": 4, "line-opacity": 0.6 },
  },
  {
    slot: "overZones",
    type: "line",
    filter: IS_HAZARD,
    layout: { "line-cap": "round" },
    paint: { "line-color": byHazard("-line"), ...DOTTED },
  },
  {
    slot: "overZones",
    type: "line",
    filter: ["has", "source"],
    layout: { "line-cap": "round" },
    paint: { "line-color": cssVariable("ink"), ...DOTTED },
  },
];

function circle({ lon, lat, radius_m }: Source): Feature {
  const centre = MercatorCoordinate.fromLngLat([lon, lat]);
  const radius = radius_m * centre.meterInMercatorCoordinateUnits();
  const coordinates = Array.from({ length: CIRCLE_POINTS + 1 }, (_, i) => {
    const angle = (2 * Math.PI * i) / CIRCLE_POINTS;
    return new MercatorCoordinate(centre.x + radius * Math.cos(angle), centre.y + radius * Math.sin(angle))
      .toLngLat()
      .toArray();
  });
  return { type: "Feature", properties: { source: true }, geometry: { type: "LineString", coordinates } };
}

export function EstimateLayer({ estimate, earnsGreen }: { estimate: Estimate; earnsGreen: boolean }) {
  const { map } = useMap();
  const { features: zones, sources, waypoints } = estimate;
  const features = useMemo(
    () => [
      ...zones.filter(({ properties }) => earnsGreen || properties.grade !== "safe"),
      ...sources.map(circle),
    ],
    [zones, sources, earnsGreen],
  );
  useFeatures("estimate", features, layers);
  // New data takes a round through the worker. The green must go in the very next frame.
  useLayoutEffect(() => {
    const green = layerId("estimate", 0);
    if (map.getLayer(green)) map.setPaintProperty(green, "fill-opacity", earnsGreen ? 0.16 : 0);
  }, [map, features, earnsGreen]);

  return (
    <>
      {waypoints.map(({ lon, lat }, i) => (
        <Pin key={i} at={[lon, lat]}>
          <span className="waypoint" role="img" aria-label={words.estimate.waypoint(i + 1)}>
            {i + 1}
          </span>
        </Pin>
      ))}
      {sources.map(({ lon, lat, gas }, i) => (
        <Pin key={i} at={[lon, lat]}>
          <span className="source-mark" />
          <span className="map-label guess">{words.estimate.source(t.gases[gas])}</span>
        </Pin>
      ))}
    </>
  );
}
