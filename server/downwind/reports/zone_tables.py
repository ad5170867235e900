"""Zones as CSV and GeoJSON: a row or a feature for each, as the zones route has them."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from downwind.arrays import Records
from downwind.reports.snapshot import Snapshot
from downwind.zones import grid, picture
from downwind_models.files.export import csv_chunks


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

    chunks = picture.in_chunks(picture.at_height(snapshot.judged, site, height_m))
    return csv_chunks(map(frame, chunks), bom=True)


def as_geojson(snapshot: Snapshot, height_m: float | None) -> Iterator[str]:
    zones = picture.at_height(snapshot.judged, snapshot.site, height_m)
    about: dict[str, Any] = {"description": snapshot.about, "simulated": bool(snapshot.simulated)}
    return picture.collection(zones, snapshot.site, snapshot.directory, snapshot.made_ms, **about)
