"""Turns a summary into a verdict for each zone, which is one grid cell in one height band.

This module works out the facts about each zone, and `gas.green` decides which zones are safe.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import cache, partial
from typing import Any

import numpy as np

from downwind.base.arrays import Ints, Mask, Records, best_of, ends_of, joined, starts_of
from downwind.base.clock import DAWN_MS, DUSK_MS
from downwind.registry.sites import Site
from downwind.store.track import track_dtype
from downwind.zones import moving_air, unplaced
from downwind.zones.summary import (
    BAND_SHIFT,
    CELL_SHIFT,
    NO_HEIGHT,
    ONE_GAS,
    Evidence,
    evidence_of,
    overdue,
)
from downwind_models.gas import green
from downwind_models.gas.grades import Grade
from downwind_models.gas.green import Doubt
from downwind_models.gas.quality.clock import latest_possible_ms
from downwind_models.gas.quality.flags import Flag, has
from downwind_models.gas.quality.height_basis import is_from_terrain
from downwind_models.gas.quality.judge import WRONG_TIME


class Why(IntEnum):
    """Why a zone has its grade. With `READING` it is its reading's, and with any other it is unknown."""

    READING = 0
    UNDATED = 1
    LAGGING = 2
    MAY_HAVE_WAITED = 3
    GASES_MISSING = 4
    TOO_OLD = 5
    HEIGHT_UNKNOWN = 6
    ONLY_HIGHER_UP = 7
    OTHER_GAS = 8
    REGRADING = 9
    BETWEEN_FIXES = 10
    ABOVE_TAKEOFF = 11
    SIMULATED = 12
    UNPLACED_HAZARD = 13
    WITHDRAWN = 14
    DOWNWIND = 15
    CALM = 16
    WIND_UNKNOWN = 17
    LEAKING_GAS_MISSING = 18
    ROUGH_HEIGHT = 19


@cache
def verdict_dtype(gas_count: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("cell", "i8"),
            ("count", "i8"),
            ("last_ms", "i8"),
            ("severity", "f4"),
            ("band", "i1"),
            ("grade", "i1"),
            ("worse_grade", "i1"),  # on one gas's map, the grade for all gases where that is worse
            ("why", "i1"),
            ("missing", "i8"),  # a bit for each required gas that has no recent clean reading
            ("stale", "?"),  # the deciding reading is older than the site's window
            ("shows_through", "?"),  # the hazard was measured in another band
            ("reading", track_dtype(gas_count)),  # the reading that decides the grade
        ]
    )


_WHY_OF_DOUBT = {
    Doubt.HAZARD_NEARBY: Why.LAGGING,
    Doubt.HEIGHT_UNKNOWN: Why.HEIGHT_UNKNOWN,
    Doubt.OUT_OF_DATE: Why.REGRADING,
    Doubt.UNPLACED_HAZARD: Why.UNPLACED_HAZARD,
    Doubt.DOWNWIND_OF_LEAK: Why.DOWNWIND,
    Doubt.CALM_NEAR_LEAK: Why.CALM,
    Doubt.WIND_UNKNOWN_NEAR_LEAK: Why.WIND_UNKNOWN,
}
_NEVER = np.iinfo(np.int64).min


def judge(summary: Records, site: Site, now_ms: int | None, weather: moving_air.Weather | None) -> Records:
    """Returns a verdict for each zone that has readings.

    `now_ms` is None for the map of a period. `weather` is what `moving_air.read` gives for this summary.
    """
    unplaced_hazards, settings = unplaced.of(summary), site.settings
    bits, dtype = site.gas_list.bits, verdict_dtype(len(site.gas_list))
    summary = summary.compress((summary["key"] >= 0) & (summary["key"] & ONE_GAS == 0))
    if not len(summary):
        return np.zeros(0, dtype)
    key, time_ms, evidence = summary["key"], summary["reading"]["time_ms"].copy(), evidence_of(summary)
    starts = starts_of(key >> BAND_SHIFT)
    zone_of_row = np.repeat(np.arange(len(starts)), ends_of(starts, len(key)) - starts)
    gases = summary["gases"] & bits[:, None] != 0
    required = np.isin(site.gas_list.ids, settings.gases)
    # (gases, zones): when each gas was last found clean.
    clean_ms = np.maximum.reduceat(
        np.where(gases & (evidence == Evidence.CLEAN), time_ms, _NEVER), starts, axis=1
    )

    # A row stands while it still counts against its zone. In a period it always does.
    hazard = evidence >= Evidence.LIGHT
    stands = evidence >= Evidence.LAGGING
    until_ms = np.where(overdue(summary), summary["reading"]["arrived_ms"], time_ms)
    fresh_from_ms, window_ms = _NEVER + 1, round(settings.fresh_s * 1000)
    if now_ms is not None:
        fresh_from_ms = now_ms - window_ms
        # A hazard stays until the site's gases, and its own, are all found clean after its window has passed.
        flown_clean = clean_ms[:, zone_of_row[hazard]] > until_ms[hazard] + window_ms
        stands &= until_ms >= fresh_from_ms
        stands[hazard] = ~(flown_clean | ~(required[:, None] | gases[:, hazard])).all(axis=0)
    fresh = until_ms >= fresh_from_ms
    # The worst row that stands decides the zone. Failing that a clean row does, and failing that any other.
    rank = np.where(stands, evidence, -1 * (evidence != Evidence.CLEAN))
    deciding = best_of(starts, rank, fresh, summary["severity"], time_ms, summary["reading"]["device"])

    verdicts = np.zeros(len(starts), dtype)
    verdicts["cell"], verdicts["band"] = key[starts] >> CELL_SHIFT, key[starts] >> BAND_SHIFT & 15
    verdicts["count"] = np.add.reduceat(summary["count"], starts)
    verdicts["last_ms"] = np.maximum.reduceat(time_ms, starts)
    verdicts["reading"] = reading = summary["reading"].take(deciding)
    verdicts["severity"], verdicts["stale"] = summary["severity"][deciding], ~fresh[deciding]
    found_clean = clean_ms >= fresh_from_ms
    all_clean_ms = clean_ms[required].min(axis=0)
    needed, exposure = np.broadcast_to(required[:, None], clean_ms.shape), None
    if weather:
        live = moving_air.live_hazards(weather, summary.compress(stands & hazard))
        needed = needed | moving_air.leaking_gases(weather, site, live, reading, all_clean_ms)
        all_clean_ms = clean_ms.min(axis=0, where=needed, initial=DUSK_MS)
        # It is costly, and is needed only if some zone is still green.
        exposure = cache(partial(moving_air.exposure, weather, summary, live, reading, all_clean_ms))
    missing = needed & ~found_clean
    verdicts["missing"] = bits @ missing

    def near_unplaced_hazard(zones: Ints) -> Mask:
        """Such a hazard keeps green away as it would in its own zone, wherever it may have been."""
        recent = latest_possible_ms(unplaced_hazards["reading"]) + window_ms >= fresh_from_ms
        if not recent.any():
            return np.zeros(len(zones), np.bool_)
        near_ms = unplaced.latest_near_ms(unplaced_hazards.compress(recent), reading.take(zones), site)
        cleared = (all_clean_ms[zones] > near_ms + window_ms) & (now_ms is not None)
        return np.asarray((near_ms > DAWN_MS) & ~cleared)

    def exposed(rule: Callable[[green.Exposure, Ints], Mask]) -> green.Fact:
        return (lambda zones: rule(exposure(), zones)) if exposure else False

    evidence, stands = evidence[deciding], stands[deciding]
    verdicts["grade"], doubt = green.decide(
        green.Facts(
            grade=np.where(stands, reading["grade"], Grade.SAFE),
            required=needed.T,
            found_clean=found_clean.T,
            hazard_nearby=stands & (evidence == Evidence.LAGGING),
            height_unknown=verdicts["band"] == NO_HEIGHT,
            out_of_date=site.regrading,
            unplaced_hazard=near_unplaced_hazard,
            may_be_over_limit=False,  # nothing here is estimated
            downwind_of_leak=exposed(green.Exposure.downwind_of_leak),
            calm_near_leak=exposed(green.Exposure.calm_near_leak),
            # In the picture of a period, clean air does not run out.
            wind_unknown_near_leak=exposed(green.Exposure.wind_unknown_near_leak) if now_ms else False,
        )
    )
    expired = verdicts["stale"] | (missing & (clean_ms > _NEVER)).any(axis=0)
    why_not_clean = _why_not_clean(reading, evidence, expired, found_clean[required].min(axis=0))
    verdicts["why"] = np.where(doubt == Doubt.GAS_NOT_FOUND_CLEAN, why_not_clean, Why.READING)
    for each, why in _WHY_OF_DOUBT.items():
        verdicts["why"][doubt == each] = why
    return verdicts


def _why_not_clean(reading: Records, evidence: np.ndarray, expired: Mask, has_site_gases: Mask) -> np.ndarray:
    """Chooses the reason to give for a zone in which a gas was not found clean. It changes no grade."""
    unsure = evidence == Evidence.UNSURE
    cases = {
        Why.WITHDRAWN: unsure & has(reading, Flag.WITHDRAWN),
        Why.MAY_HAVE_WAITED: unsure & has(reading, Flag.MAY_HAVE_WAITED),
        Why.BETWEEN_FIXES: unsure & has(reading, Flag.BETWEEN_FIXES),
        Why.ABOVE_TAKEOFF: unsure & has(reading, Flag.ABOVE_TAKEOFF) & ~has(reading, WRONG_TIME),
        Why.ROUGH_HEIGHT: unsure & is_from_terrain(reading) & ~has(reading, WRONG_TIME),
        Why.UNDATED: unsure,
        Why.SIMULATED: evidence == Evidence.SIMULATED,
        Why.TOO_OLD: expired,
        Why.LEAKING_GAS_MISSING: has_site_gases,
    }
    return np.select(list(cases.values()), list(map(int, cases)), int(Why.GASES_MISSING))


def in_band(verdicts: Records, band: int) -> Records:
    """Returns the map of one band.

    A hazard at an unknown height shows through in every band, and any hazard higher up shows through in the
    lowest. Clean air at other heights says nothing about the lowest band, so there the zone is unknown.
    """
    own, hazard = verdicts["band"] == band, verdicts["grade"] >= Grade.LIGHT
    shown = own | (band == 0) | (hazard & (verdicts["band"] == NO_HEIGHT))
    verdicts, own, hazard = verdicts.compress(shown), own[shown], hazard[shown]
    if not len(verdicts):
        return verdicts
    starts = starts_of(verdicts["cell"])
    worst = verdicts["grade"] * hazard
    winner = best_of(
        starts, worst, ~verdicts["stale"] & hazard, own, verdicts["severity"], verdicts["last_ms"]
    )
    cells = verdicts.take(winner)
    own_count = np.add.reduceat(verdicts["count"] * own, starts)
    cells["count"] = np.where(own_count, own_count, cells["count"])
    cells["shows_through"] = ~own[winner] & hazard[winner]

    unflown = ~own[winner] & ~hazard[winner]
    cells["why"][unflown] = np.where(
        cells["band"][unflown] == NO_HEIGHT, Why.HEIGHT_UNKNOWN, Why.ONLY_HIGHER_UP
    )
    cells["grade"][unflown] = Grade.UNKNOWN
    cells["band"] = band
    return cells


def in_each_band(verdicts: Records, site: Site) -> Records:
    """Returns the maps of all the site's bands, with everything that shows through in each."""
    return joined(
        [in_band(verdicts, band) for band in range(len(site.settings.band_edges_m))], verdicts.dtype
    )


def zone_ids(cells: Records) -> np.ndarray:
    """The ids fit in 53 bits, so that they are exact as numbers in JavaScript."""
    return np.asarray(cells["cell"] << 4 | cells["band"])


def in_all_bands(verdicts: Records) -> Records:
    """Returns the maps of all bands, but only the zones that have readings in their own band."""
    maps = []
    for band in np.unique(verdicts["band"]).tolist():
        flown = verdicts["cell"][verdicts["band"] == band]
        maps.append(in_band(verdicts.compress(np.isin(verdicts["cell"], flown)), band))
    return joined(maps, verdicts.dtype)
