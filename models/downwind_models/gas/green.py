"""When a map may show a place as safe. People walk where it is green, so green has to be earned.

Every map gets its green from `decide`: the measured zones, the live estimate and `gas-map`, and through them
the exports and reports. A map works out the `Facts` about its places from what it has, and the rules here
turn those into grades. A view of a map, such as one height or one gas, may hide green but never adds any.

To add a rule, add a `Doubt`, a field of `Facts` and a line of `decide`. The fields have no defaults, so each
map then has to supply the new fact. Whether a single reading can be believed is a different question, which
`quality.judge` answers.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from downwind_models.gas.airflow import MEAN_MS, Airflow
from downwind_models.gas.gas_list import GasList
from downwind_models.gas.grades import Grade
from downwind_models.gas.leaks import RADIUS_M, Found, Leaks, Points, thinned
from downwind_models.gas.quality.readings import Floats
from downwind_models.gas.wind import angle_between

# On an estimated map, clean air that was measured speaks for the ground up to this far away.
REACH_M = 30.0

# A place is downwind of a leak, and no longer green, in three cases.
# 1. The wind has turned towards it by this much since it was found clean. Meander seldom passes the second
# figure, which holds for a source that is only supposed. The wind must also have come as close to the place
# as it has turned, and within the third figure.
LEAST_TURN_DEG, LEAST_TURN_IF_SUPPOSED_DEG, TURNED_WITHIN_DEG = 25.0, 35.0, 40.0
# 2. Gas has since appeared upwind of it: at a source within the first angle, or at any other point within the
# second. A new source is supposed at most this far upwind of its hazard.
NEW_SOURCE_DEG, NEW_POINT_DEG, NEW_UPWIND_M = 20.0, 5.0, 150.0
# 3. It lies at the edge of a plume, which eddies throw to and fro, and was found clean over `BRIEF_MS` ago.
# The edge is within this angle of the wind, along this share of the plume, where the plume is widest for its
# length. For this, the source is supposed at most this far upwind.
EDGE_DEG, EDGE_SHARE, EDGE_UPWIND_M = 20.0, 0.5, 100.0
# No place further from a leak than this counts as downwind of it.
DOWNWIND_M = 5000.0
# In a calm gas may be this far from a leak, and it creeps on at this speed, as far as `NEAR_M`.
CALM_M, CREEP_MS = 75.0, 0.25
# This near to a leak, clean air runs out once the wind has been unknown or old for `BRIEF_MS`.
NEAR_M, BRIEF_MS = 300.0, 3 * 60_000

_PAIRS_PER_STEP = 50_000

_Mask = NDArray[np.bool_]

# A fact is one value for all places, or an array with a value for each. One that is costly to work out may be
# a function instead. It is given the indices of the places that are still green, and returns their values.
Fact = bool | _Mask | Callable[[NDArray[np.intp]], _Mask]


class Doubt(IntEnum):
    """Why a place with no hazard of its own is unknown instead of safe."""

    NONE = 0
    HAZARD_NEARBY = 1
    GAS_NOT_FOUND_CLEAN = 2
    HEIGHT_UNKNOWN = 3
    OUT_OF_DATE = 4
    UNPLACED_HAZARD = 5
    MAY_BE_OVER_LIMIT = 6
    DOWNWIND_OF_LEAK = 7
    CALM_NEAR_LEAK = 8
    WIND_UNKNOWN_NEAR_LEAK = 9


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What a map knows about n places."""

    # (n,) The worst grade that was measured or estimated at each place.
    grade: NDArray[np.int8]
    # (gases,) or (n, gases) The gases that a grade of safe must cover. They include any that is leaking.
    required: _Mask
    # (n, gases) The gas was found clean there, at that height, by a reading that is believed and recent.
    found_clean: _Mask
    # A hazard was found so close, in space or along a sensor's lag, that its gas may be here too.
    hazard_nearby: Fact
    # It is not known how high above the ground the place is.
    height_unknown: Fact
    # The grades no longer follow from the stored readings and the site's settings.
    out_of_date: Fact
    # A hazard was measured at an unknown position, which may have been here.
    unplaced_hazard: Fact
    # The value here is an estimate, and its upper bound is not safe.
    may_be_over_limit: Fact
    # The air may have changed since the place was found clean. `Exposure` works out these three.
    downwind_of_leak: Fact
    calm_near_leak: Fact
    wind_unknown_near_leak: Fact


def decide(facts: Facts) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
    """Returns each place's grade, and the first `Doubt` that kept it from being safe.

    A doubt only ever turns safe into unknown. Hazards keep their grades.
    """
    all_clean = (facts.found_clean | ~facts.required).all(axis=1) & facts.found_clean.any(axis=1)
    rules: dict[Doubt, Fact] = {
        Doubt.HAZARD_NEARBY: facts.hazard_nearby,
        Doubt.GAS_NOT_FOUND_CLEAN: np.asarray(~all_clean),
        Doubt.HEIGHT_UNKNOWN: facts.height_unknown,
        Doubt.OUT_OF_DATE: facts.out_of_date,
        Doubt.UNPLACED_HAZARD: facts.unplaced_hazard,
        Doubt.MAY_BE_OVER_LIMIT: facts.may_be_over_limit,
        Doubt.CALM_NEAR_LEAK: facts.calm_near_leak,
        Doubt.DOWNWIND_OF_LEAK: facts.downwind_of_leak,
        Doubt.WIND_UNKNOWN_NEAR_LEAK: facts.wind_unknown_near_leak,
    }
    grade, doubts = facts.grade.astype(np.int8), np.zeros(len(facts.grade), np.int8)
    green = np.flatnonzero(grade == Grade.SAFE)
    for doubt, fact in rules.items():
        if not len(green):
            break
        applies = fact(green) if callable(fact) else np.broadcast_to(fact, len(grade))[green]
        grade[green[applies]], doubts[green[applies]] = Grade.UNKNOWN, doubt
        green = green[~applies]
    return grade, doubts


@dataclass(frozen=True)
class Exposure:
    """Whether the air at each place can have changed since `clean_ms`, when it was found clean.

    Heights play no part, since gas aloft comes down. Each method is a `Fact`.
    """

    leaks: Leaks
    airflow: Airflow
    at: Points
    clean_ms: Floats

    def downwind_of_leak(self, places: NDArray[np.intp]) -> _Mask:
        """One of the three cases above holds, for some leak."""
        found, leaks, airflow = np.zeros(len(places), np.bool_), self.leaks, self.airflow
        if not len(airflow.time_ms):
            return found
        is_supposed = leaks.upwind_m > 0
        least_turn_deg = np.where(is_supposed, LEAST_TURN_IF_SUPPOSED_DEG, LEAST_TURN_DEG)
        new_deg = np.where(leaks.is_source, NEW_SOURCE_DEG, NEW_POINT_DEG)
        edge_m = EDGE_SHARE * leaks.plume_m * (leaks.upwind_m <= EDGE_UPWIND_M)
        began = airflow.row_at(leaks.began_ms)
        ms_per_m = 1000 / airflow.speed_ms[airflow.row_at(self.clean_ms[places])]
        oldest_ms = (self.clean_ms[places] - DOWNWIND_M * ms_per_m).min(initial=airflow.now_ms)
        for place, leak in self._roughly_downwind(places, oldest_ms):
            clean_ms, offset = self.clean_ms[places[place]], self.at[places[place]] - leaks.at[leak]
            distance_m = np.maximum(np.abs(offset), 1)
            # The air that was found clean had passed the leak earlier, in the wind of that time.
            passed_ms = clean_ms - distance_m * ms_per_m[place]
            # If no wind was known yet, the first that is known may itself have been a turn.
            is_new = (passed_ms < leaks.began_ms[leak]) | (clean_ms < airflow.time_ms[0] - MEAN_MS)
            is_new &= leaks.upwind_m[leak] <= NEW_UPWIND_M
            at_edge = (clean_ms < airflow.now_ms - BRIEF_MS) & (distance_m < edge_m[leak])
            since = np.maximum(airflow.row_at(passed_ms), began[leak] * is_new)
            reached = (passed_ms < leaks.end_ms[leak]) & (distance_m <= DOWNWIND_M)
            for side, course_deg, turns_deg in airflow.swings:
                turn_deg = turns_deg[since]
                has_turned = turn_deg >= least_turn_deg[leak]
                pairs = np.flatnonzero(reached & (has_turned | is_new | at_edge) & ~found[place])
                within_deg = np.maximum.reduce(
                    [
                        np.minimum(turn_deg[pairs], TURNED_WITHIN_DEG) * has_turned[pairs],
                        new_deg[leak[pairs]] * is_new[pairs],
                        EDGE_DEG * at_edge[pairs],
                    ]
                )
                aside_deg = _half_width_deg(leaks.radius_m[leak[pairs]], distance_m[pairs])
                # How far to this side of the wind of that time the place lies, from the leak's far side.
                off_deg = side * np.angle(offset[pairs], deg=True) + aside_deg
                off_deg = (off_deg - side * course_deg[since[pairs]]) % 360
                found[place[pairs[off_deg - 2 * aside_deg - turn_deg[pairs] < within_deg]]] = True
        return found

    def _roughly_downwind(
        self, places: NDArray[np.intp], oldest_ms: float
    ) -> Iterator[tuple[NDArray[np.intp], ...]]:
        """Yields the pairs that are worth a closer look, as indices into `places` and the leaks.

        Their place lies in the sector that the wind has swept since the oldest air passed, widened by as much
        as any of the three cases allows. That spares most of the work on a large site.
        """
        middle_deg, swept_deg = self.airflow.sector_since(oldest_ms)
        beyond_deg = max(NEW_SOURCE_DEG, EDGE_DEG, min(swept_deg, TURNED_WITHIN_DEG))
        half = np.radians(min(swept_deg / 2 + beyond_deg, 180))
        to_axis = np.exp(-1j * np.radians(middle_deg))
        at, leaks_at = self.at[places] * to_axis, self.leaks.at * to_axis
        along_m, leaks_along_m = at.real * np.sin(half), leaks_at.real * np.sin(half)
        for some in self._steps(len(places)):
            across_m = np.abs(at.imag[some, None] - leaks_at.imag) * np.cos(half)
            # A place is near enough if it is no further outside the sector's edge than the leak is wide.
            place, leak = np.nonzero(
                across_m - along_m[some, None] <= self.leaks.radius_m - leaks_along_m + 1
            )
            yield place + some.start, leak

    def calm_near_leak(self, places: NDArray[np.intp]) -> _Mask:
        """It has been calm since, and gas spreads every way in a calm."""
        calm_ms = self.airflow.calm_ms_since(self.clean_ms[places])
        reach_m = np.minimum(CALM_M + CREEP_MS * calm_ms / 1000, NEAR_M)
        return self._near(places, calm_ms > 0, reach_m)

    def wind_unknown_near_leak(self, places: NDArray[np.intp]) -> _Mask:
        """The wind has been unknown or old for so long since that a turn may have gone unseen."""
        unknown_ms = self.airflow.unknown_ms_since(self.clean_ms[places])
        return self._near(places, unknown_ms > BRIEF_MS, np.full(len(places), NEAR_M))

    def _near(self, places: NDArray[np.intp], asked: _Mask, reach_m: Floats) -> _Mask:
        """Which of the `asked` places are within reach of a leak that had not ended when they were clean."""
        found, at = np.zeros(len(places), np.bool_), np.flatnonzero(asked)
        for some in self._steps(len(at)):
            distance_m = np.abs(self.at[places[at[some]], None] - self.leaks.at)
            near = distance_m <= reach_m[at[some], None] + self.leaks.radius_m - RADIUS_M
            found[at[some]] = (near & (self.clean_ms[places[at[some]], None] < self.leaks.end_ms)).any(axis=1)
        return found

    def _steps(self, places: int) -> Iterator[slice]:
        """Yields as many places at a time as can be paired with every leak in the processor's cache."""
        size = _PAIRS_PER_STEP // max(len(self.leaks.at), 1) + 1
        return (slice(start, start + size) for start in range(0, places, size))


def covered_by(gases: Sequence[str], gas_list: GasList) -> _Mask:
    """Marks the gases for which a leak needs no further sensor. %LEL covers those whose hazard is fire."""
    return np.array([gas.id in gases or (gas.hazard == "fire" and "lel" in gases) for gas in gas_list])


def may_spread_to(hazards: Found, airflow: Airflow, at: Points) -> _Mask:
    """Marks the places that are near one of the hazards, or have been downwind of one since the first.

    Their gas must be measured there, even if the site does not ask for it. With no wind, any way is downwind.
    """
    first_ms, reached = hazards.time_ms.min(), np.zeros(len(at), np.bool_)
    middle_deg, within_deg = 0.0, 180.0
    if len(airflow.time_ms) and airflow.unknown_ms_since(np.array([airflow.now_ms - BRIEF_MS]))[0] < BRIEF_MS:
        middle_deg, swept_deg = airflow.sector_since(first_ms)
        within_deg = swept_deg / 2 + TURNED_WITHIN_DEG
    kept, _, radii_m = thinned(hazards.at, NEAR_M / 2)
    for hazard, radius_m in zip(hazards.at[kept], radii_m, strict=True):
        distance_m = np.abs(at - hazard)
        downwind = np.abs(angle_between(middle_deg, np.angle(at - hazard, deg=True))) <= within_deg
        reached |= distance_m - radius_m <= np.where(downwind, DOWNWIND_M, NEAR_M)
    return reached


def _half_width_deg(radius_m: Floats, distance_m: Floats) -> Floats:
    """Half of the angle that a circle fills, seen from that far from its centre."""
    return np.where(distance_m <= radius_m, 180, np.degrees(np.arcsin(np.minimum(radius_m / distance_m, 1))))
