"""A site's measured map, as tables and GeoJSON. Reasons are worded by `current_wording`."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO

import numpy as np
import polars as pl
from sqlalchemy import Connection

from downwind.base.arrays import Records
from downwind.base.clock import AHEAD_MS
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store import present, track
from downwind.store.rollups import reader
from downwind.zones import evidence, grid, moving_air, one_gas, summary, unplaced, verdicts
from downwind.zones.verdicts import Why
from downwind_models.gas.grades import Grade
from downwind_models.gas.ids import GasId
from downwind_models.gas.quality.flags import flag_names
from downwind_models.gas.reasons import gases_in
from downwind_models.messages import Message, listed, tr

_ZONES_PER_CHUNK = 6_000
_REASONS = {
    Why.UNDATED: tr("Clean, but the terminal's clock was wrong, so the reading may be old"),
    Why.LAGGING: tr("Crossed just before gas was found; sensors lag, so the gas may have been here"),
    Why.MAY_HAVE_WAITED: tr("Clean, but the reading has no time and may have waited in its terminal"),
    Why.BETWEEN_FIXES: tr("Clean, but the terminal had no fix of its own here"),
    Why.ABOVE_TAKEOFF: tr("Clean, but the height is above take-off, and the ground here may lie lower"),
    Why.ROUGH_HEIGHT: tr("Clean, but its height from the terrain model may be off, and above 3 m"),
    Why.WITHDRAWN: tr("Clean, but the terminal had been retired or moved"),
    Why.SIMULATED: tr("Clean only in simulated readings, which say nothing of a real site"),
    Why.UNPLACED_HAZARD: tr("Gas was found at an unknown position, which may have been here"),
    Why.HEIGHT_UNKNOWN: tr(
        "Measured at an unknown height, which says nothing of the air that people breathe"
    ),
    Why.ONLY_HIGHER_UP: tr("Measured only higher up, which says nothing of the air that people breathe"),
    Why.OTHER_GAS: tr("This gas was not found over its limits here, but another was"),
    Why.DOWNWIND: tr("Downwind of a hazard or a leak since it was found clean, so gas may have come here"),
    Why.CALM: tr("Near a hazard or a leak in a calm, in which gas spreads every way"),
    Why.WIND_UNKNOWN: tr(
        "Near a hazard or a leak, and not found clean lately. The wind is unknown or old, and may have turned"
    ),
    Why.REGRADING: tr("Stored readings are being graded again, so clean air is not yet confirmed"),
}


def now(
    connection: Connection, site: Site, directory: Directory, now_ms: int, memo: reader.Memo | None = None
) -> Records:
    """Returns the verdicts for the map as it is now."""
    found = evidence.of_now(connection, site, directory, now_ms, memo)
    return verdicts.judge(found, site, now_ms, moving_air.read(connection, site, found, now_ms))


def period(connection: Connection, site: Site, directory: Directory, from_ms: int, to_ms: int) -> Records:
    found = evidence.of_period(connection, site, directory, from_ms, to_ms)
    return verdicts.judge(
        found, site, None, moving_air.read(connection, site, found, to_ms, (from_ms, to_ms))
    )


def unplaced_hazards(
    found: Records, site: Site, directory: Directory, now_ms: int, *, of_period: bool = False
) -> pl.DataFrame:
    """Returns a row for each terminal's worst hazard with no position, the worst first.

    `found` is a summary from `evidence`. A hazard was within `reach_m` of `lat` and `lon`, or anywhere if
    those are null.
    """
    as_of_ms = None if of_period else now_ms
    hazards = unplaced.standing(found, site, as_of_ms)
    reading = hazards["reading"]
    where = zip(("lat", "lon", "reach_m"), track.last_fix(reading), strict=True)
    return present.brief(reading, site, directory).with_columns(
        **{name: present.numbers(values) for name, values in where},
        age_s=pl.Series(_age_s(reading, now_ms)),
        stale=pl.Series(unplaced.is_stale(hazards, site, as_of_ms)),
    )


def at_height(judged: Records, site: Site, height_m: float | None) -> Records:
    if height_m is None:
        return verdicts.in_all_bands(judged)
    band = summary.band_of(np.array([height_m], np.float32), site.settings.band_edges_m)
    return verdicts.in_band(judged, int(band[0]))


def properties(
    cells: Records, site: Site, directory: Directory, now_ms: int, gas: GasId | None = None
) -> pl.DataFrame:
    """Returns a row for each zone. `gas` is the gas that `one_gas.narrow` was given, if it was called."""
    reading = cells["reading"]
    edges = np.full(summary.NO_HEIGHT + 2, np.nan)
    edges[: len(site.settings.band_edges_m)] = site.settings.band_edges_m
    graded = present.grade_columns(reading, site)
    graded["grade"] = present.GRADES.gather(cells["grade"].astype(np.uint32))
    if gas:
        graded |= one_gas.reasons(cells, site, gas)
        overall = np.maximum(cells["grade"], cells["worse_grade"])
        graded["grade_all_gases"] = present.GRADES.gather(overall.astype(np.uint32))
    graded["reason"] = _own_reasons(cells, site).fill_null(graded["reason"])
    columns = {
        "id": pl.Series(verdicts.zone_ids(cells)).cast(pl.String),
        **graded,
        "count": cells["count"].copy(),
        "time": present.times(reading["time_ms"]),
        "last_time": present.times(cells["last_ms"]),
        "age_s": _age_s(reading, now_ms),
        "stale": cells["stale"] & (cells["grade"] >= Grade.LIGHT),
        "height_from_m": present.numbers(edges[cells["band"]]),
        "height_to_m": present.numbers(edges[cells["band"] + 1]),
        **present.height_columns(reading),
        "shows_through": cells["shows_through"].copy(),
        "device": directory.device_ids.gather(reading["device"].astype(np.uint32)),
        **present.gas_columns(reading, site),
        **present.status_columns(reading, site),
        "flags": flag_names(reading),
    }
    return pl.DataFrame(columns)


def features(cells: Records, site: Site, directory: Directory, now_ms: int, gas: GasId | None = None) -> str:
    """Returns a JSON array of GeoJSON features."""
    return f"[{_listed_features(cells, site, directory, now_ms, gas, is_first=True).decode()}]"


def _listed_features(
    cells: Records, site: Site, directory: Directory, now_ms: int, gas: GasId | None, *, is_first: bool
) -> bytes:
    """Each feature has a comma before it, except the first of all."""
    table = properties(cells, site, directory, now_ms, gas)
    west, south, east, north = (side.round(8) for side in grid.bounds_of(cells["cell"], site.settings.cell_m))
    corners = np.column_stack([west, south, east, south, east, north, west, north, west, south])
    frame = pl.DataFrame(
        {"id": table["id"], "properties": table.to_struct(), "rings": corners.reshape(-1, 1, 5, 2)}
    )
    geometry = pl.struct(type=pl.lit("Polygon"), coordinates="rings")
    text = BytesIO()
    frame.select_seq(pl.lit("Feature").alias("type"), "id", "properties", geometry=geometry).write_json(text)
    listed_text = text.getbuffer()[1:-1]
    return bytes(listed_text) if is_first else b"," + listed_text


def in_chunks(cells: Records) -> Iterator[Records]:
    """Yields at least one chunk. Writing a zone takes kilobytes, so a large map is written in parts."""
    return (cells[start : start + _ZONES_PER_CHUNK] for start in range(0, len(cells) or 1, _ZONES_PER_CHUNK))


def collection(
    cells: Records, site: Site, directory: Directory, now_ms: int, gas: GasId | None = None, **about: object
) -> Iterator[str | Callable[[], bytes]]:
    """Yields the parts of a GeoJSON document. The large ones come as functions, which may run at once."""
    yield json.dumps({"type": "FeatureCollection", **about})[:-1] + ',"features":['
    for number, some in enumerate(in_chunks(cells)):
        yield partial(_listed_features, some, site, directory, now_ms, gas, is_first=not number)
    yield "]}"


def _age_s(reading: Records, now_ms: int) -> np.ndarray:
    """It is negative for a reading that is dated further ahead than a sound clock may be."""
    age_ms = now_ms - reading["time_ms"]
    return np.asarray(np.where(age_ms < -AHEAD_MS, age_ms, np.maximum(age_ms, 0)) // 1000)


def _own_reasons(cells: Records, site: Site) -> pl.Series:
    """Returns why each zone is unknown, or null where its reading gives the reason.

    A large map has few distinct reasons, so each is worded once.
    """
    masks, of_mask = np.unique(cells["missing"], return_inverse=True)
    cases, of_cell = np.unique(of_mask * len(Why) + cells["why"], return_inverse=True)
    reasons = (_reason(Why(case % len(Why)), int(masks[case // len(Why)]), site) for case in cases.tolist())
    return pl.Series([each and each.worded() for each in reasons], dtype=pl.String).gather(of_cell)


def _reason(why: Why, missing: int, site: Site) -> Message | None:
    gases, fresh_s = listed(gas.label for gas in gases_in(site.gas_list, missing)), site.settings.fresh_s
    if why == Why.GASES_MISSING:
        return tr("Not measured here: {gases}", gases=gases)
    if why == Why.LEAKING_GAS_MISSING:
        return tr(
            "Not measured here, though pinned as a leak or found nearby or upwind: {gases}", gases=gases
        )
    if why == Why.TOO_OLD and fresh_s >= 60:
        return tr(
            "Not found clean here within the last {minutes:g} min: {gases}", minutes=fresh_s / 60, gases=gases
        )
    if why == Why.TOO_OLD:
        return tr("Not found clean here within the last {seconds:g} s: {gases}", seconds=fresh_s, gases=gases)
    return _REASONS.get(why)
