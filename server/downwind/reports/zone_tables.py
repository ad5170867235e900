"""Zones as CSV and GeoJSON: a row or a feature for each, as the zones route has them."""

import json
from collections.abc import Iterator

import polars as pl

from downwind.arrays import Records
from downwind.reports.snapshot import Snapshot
from downwind.zones import grid, picture
from downwind_models.files.export import csv_chunks

_ZONES_A_CHUNK = 10_000


def as_csv(snapshot: Snapshot, height_m: float | None) -> Iterator[bytes]:
    """A table has no place for a caption, so each row says what picture it is of."""
    site = snapshot.site

    def frame(zones: Records) -> pl.DataFrame:
        west, south, east, north = grid.bounds_of(zones["cell"], site.settings.cell_m)
        place = {"lat": (south + north) / 2, "lon": (west + east) / 2}
        place |= {"west": west, "south": south, "east": east, "north": north}
        return (
            picture.properties(zones, site, snapshot.directory, snapshot.made_ms)
            .with_columns(pl.Series(name, degrees).round(8) for name, degrees in place.items())
            .with_columns(
                limits=pl.lit(site.limits.id),
                picture=pl.lit(snapshot.scope),
                simulated=pl.lit(bool(snapshot.simulated)),
            )
        )

    return csv_chunks(map(frame, _chunks(snapshot, height_m)), bom=True)


def as_geojson(snapshot: Snapshot, height_m: float | None) -> Iterator[str]:
    head = {"type": "FeatureCollection", "description": snapshot.about, "simulated": bool(snapshot.simulated)}
    yield json.dumps(head)[:-1] + ',"features":['
    for number, zones in enumerate(_chunks(snapshot, height_m)):
        features = picture.features(zones, snapshot.site, snapshot.directory, snapshot.made_ms)
        yield ("," if number else "") + features[1:-1]
    yield "]}"


def _chunks(snapshot: Snapshot, height_m: float | None) -> Iterator[Records]:
    zones = picture.at_height(snapshot.judged, snapshot.site, height_m)
    return (zones[start : start + _ZONES_A_CHUNK] for start in range(0, len(zones) or 1, _ZONES_A_CHUNK))
