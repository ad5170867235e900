"""The few readings that stand for all of a cell's: of each kind the latest, and of each hazard the peak.

Summaries merge, in any order, into the summary of all their readings.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection

from downwind.arrays import Records, best_of, joined, split_by, starts_of
from downwind.clock import MINUTE_MS
from downwind.directory import Directory
from downwind.readings import track
from downwind.readings.levels import counted_ppm, levels_of
from downwind.sites.site import Site
from downwind.zones import doubts
from downwind.zones.grid import cell_of
from downwind_models.gas.grades import Grade, Status
from downwind_models.gas.quality.flags import Flag, has


class Evidence(IntEnum):
    CLEAN = 0
    UNDATED = 1  # clean, but the clock was wrong, so it may be old
    LAGGING = 2
    FROZEN = 3
    UNKNOWN = 4
    LIGHT = 5
    MODERATE = 6
    SEVERE = 7


NO_HEIGHT = 15

# From the highest bits down, `key` holds the cell, the band (4), ONE_GAS, the evidence (3) and gases (6): for
# a hazard those at its grade, else those measured. `count` is on a key's latest reading, and 0 on its peak.
SUMMARY = np.dtype([("key", "<i8"), ("count", "<i8"), ("severity", "<f4"), ("reading", track.TRACK)])
GAS_BITS = 1 << np.arange(6)
EVIDENCE_SHIFT, BAND_SHIFT, CELL_SHIFT = 6, 10, 14
# A reading with several gases over their limits has a further row for each, which only that gas's map reads.
ONE_GAS = 1 << 9

_EVIDENCE_OF_GRADE = np.array([Evidence.CLEAN, *range(Evidence.UNKNOWN, Evidence.SEVERE + 1)])


def of_track(connection: Connection, site: Site, directory: Directory, *period: Any) -> Records:
    """The summary of a period, from the readings themselves. `period` is as for `track.between`."""
    return merge(_unreduced(connection, site, directory, *period))


def by_minute(connection: Connection, site: Site, directory: Directory, *period: Any) -> dict[int, Records]:
    """As `of_track`, for each minute that has anything on the map."""
    parts: defaultdict[int, list[Records]] = defaultdict(list)
    for rows in _unreduced(connection, site, directory, *period):
        for minute, own in split_by(rows["reading"]["time_ms"] // MINUTE_MS, rows):
            parts[minute].append(_reduce(own))
    return {minute: merge(own) if own[1:] else own[0] for minute, own in parts.items()}


def merge(summaries: Iterable[Records]) -> Records:
    held: list[Records] = []
    for summary in summaries:
        held.append(summary)
        if sum(map(len, held[1:])) > max(len(held[0]), 4 * track.CHUNK_READINGS):
            held = [_reduce(joined(held, SUMMARY))]
    return _reduce(joined(held, SUMMARY))


def band_of(height_m: np.ndarray, edges_m: tuple[float, ...]) -> np.ndarray:
    """An edge belongs to the band below it, so that a flight at 3 m is in the lowest."""
    return np.where(
        np.isnan(height_m), NO_HEIGHT, np.searchsorted(np.array(edges_m[1:], np.float32), height_m)
    )


def evidence_of(summary: Records) -> np.ndarray:
    return np.asarray(summary["key"] >> EVIDENCE_SHIFT & 7)


def _unreduced(
    connection: Connection,
    site: Site,
    directory: Directory,
    from_ms: int,
    to_ms: int,
    *where: ColumnElement[bool],
) -> Iterator[Records]:
    lagging = doubts.lag_shadows(connection, site, directory, from_ms, to_ms)
    frozen = doubts.frozen_shadows(connection, site, from_ms, to_ms)
    for rows in track.between(connection, site.number, from_ms, to_ms, *where):
        yield _each(rows, site, lagging, frozen)


def _each(rows: Records, site: Site, lagging: doubts.Shadows, frozen: doubts.Shadows) -> Records:
    """A summary row for every reading that is on the map."""
    rows = rows.compress(~has(rows, Flag.NO_FIX) & ~track.only_lands(rows))
    summary = np.zeros(len(rows), SUMMARY)
    summary["reading"], summary["count"] = rows, 1

    ppm = counted_ppm(rows)
    gases = ~np.isnan(ppm)
    hazard = np.flatnonzero(rows["grade"] >= Grade.LIGHT)
    levels = np.zeros((0, len(GAS_BITS)), np.int8)
    if len(hazard):
        grade, over_range = rows["grade"][hazard], rows["status"][hazard] == Status.OVER_RANGE
        levels = levels_of(site.limits, ppm[hazard], grade, over_range)
        gases[hazard] = levels >= grade[:, None]
        summary["severity"][hazard] = site.limits.severity(ppm[hazard])

    evidence = _EVIDENCE_OF_GRADE[rows["grade"]]
    clean = evidence == Evidence.CLEAN
    evidence[clean & has(rows, Flag.CLOCK_WRONG)] = Evidence.UNDATED
    evidence[clean & frozen.cover(rows)] = Evidence.FROZEN
    evidence[clean & lagging.cover(rows)] = Evidence.LAGGING

    cell = cell_of(*track.position(rows), site.settings.cell_m)
    band = band_of(rows["height_m"], site.settings.band_edges_m)
    summary["key"] = cell << CELL_SHIFT | band << BAND_SHIFT | evidence << EVIDENCE_SHIFT | gases @ GAS_BITS

    over = levels >= Grade.LIGHT
    row, gas = np.nonzero(over & (over.sum(axis=1, keepdims=True) > 1))
    if not len(row):
        return summary
    single, level = summary.take(hazard[row]), levels[row, gas]
    place = single["key"] >> BAND_SHIFT << BAND_SHIFT
    single["key"] = place | ONE_GAS | _EVIDENCE_OF_GRADE[level] << EVIDENCE_SHIFT | GAS_BITS[gas]
    single["count"], single["reading"]["grade"] = 0, level
    single["severity"] = site.limits.severity(np.where(GAS_BITS[gas, None] == GAS_BITS, ppm[hazard[row]], 0))
    return joined([summary, single], SUMMARY)


def _reduce(summary: Records) -> Records:
    if not len(summary):
        return summary
    order = np.argsort(summary["key"])
    starts = starts_of(summary["key"][order])
    time_ms, severity = summary["reading"]["time_ms"][order], summary["severity"][order]
    device = summary["reading"]["device"][order]
    latest = best_of(starts, time_ms, severity, device)
    peak = best_of(starts, severity, time_ms, device)

    chosen = np.column_stack([latest, peak])
    counts = np.column_stack([np.add.reduceat(summary["count"][order], starts), np.zeros_like(starts)])
    distinct = np.column_stack([np.ones(len(starts), bool), peak != latest])
    reduced: Records = summary.take(order[chosen[distinct]])
    reduced["count"] = counts[distinct]
    return reduced
