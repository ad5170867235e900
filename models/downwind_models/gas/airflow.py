"""The course of the air over a site, from its wind history: where it went, and when that is not known."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from downwind_models.gas.quality.readings import Floats, Mask
from downwind_models.gas.wind import CALM_MS, WindHistory, WindOrigin, vectors

# A plume follows the mean wind of about this long, and not each eddy.
MEAN_MS = 60_000
# A measured wind is old after this long, and a typed one after this long.
MEASURED_LASTS_MS, TYPED_LASTS_MS = 2 * 60_000, 10 * 60_000
# A terminal that repeats one direction and one speed may have been set to them. It is believed for this long.
REPEATED_LASTS_MS = 30 * 60_000
# In a wind below this, gas also spreads sideways and upwind, as in a calm.
LIGHT_MS = 1.0
# Sensors whose directions deviate by more than this do not measure one wind.
_DISCORD_DEG = 10.0


def trailing_means(time_ms: NDArray[np.int64], values: NDArray[Any], span_ms: int) -> NDArray[Any]:
    """For each row, the mean of the rows in the span that ends with it."""
    first, end = np.searchsorted(time_ms, time_ms - span_ms, side="right"), np.arange(len(time_ms)) + 1
    sums = np.append(0, np.cumsum(values))
    return np.asarray((sums[end] - sums[first]) / (end - first))


class Swing(NamedTuple):
    """`turn_deg` is how far the course went to one `side` at most, after each row. Clockwise is 1."""

    side: int
    course_deg: Floats
    turn_deg: Floats


class Airflow:
    """The mean wind of the minute up to each row of a history, as of `now_ms`. A typed wind is not averaged.

    `time_ms`, `towards_deg` and `speed_ms` leave out the calms. `towards_deg` is where the air went, and runs
    on past 360°, so that a difference is a turn. `swings` has both sides of that course, or, where sensors
    disagree, of the outermost two courses that the air may have taken.
    """

    def __init__(self, history: WindHistory, now_ms: int) -> None:
        history = history[history.time_ms <= now_ms]
        history = history[np.isfinite(history.from_deg) | (history.speed_ms < CALM_MS)]
        time_ms, typed = history.time_ms, history.origin == WindOrigin.TYPED
        each = -np.nan_to_num(vectors(history.from_deg, history.speed_ms))
        mean = np.where(typed, each, trailing_means(time_ms, each, MEAN_MS))
        # Air that only goes to and fro carries nothing away, so that is a calm too.
        calm = np.abs(mean) < CALM_MS

        self.time_ms, self.speed_ms = time_ms[~calm], np.abs(mean[~calm])
        self.towards_deg: Floats = np.unwrap(np.angle(mean[~calm], deg=True), period=360)
        discord_deg = trailing_means(time_ms, history.discord_deg, MEAN_MS)[~calm]
        disagree = discord_deg.max(initial=0) > _DISCORD_DEG
        courses_deg = [self.towards_deg + side * discord_deg for side in ((-1, 1) if disagree else (0,))]
        self.swings = [
            Swing(side, course, np.maximum.accumulate(side * course[::-1])[::-1] - side * course)
            for course in courses_deg
            for side in (1, -1)
        ]

        lasts_ms = np.where(typed, TYPED_LASTS_MS, MEASURED_LASTS_MS) * ~_is_blind(history)
        held_ms = np.diff(time_ms, append=now_ms + 1)
        self.now_ms, self._rows_ms = now_ms, time_ms
        self._known_ms = np.minimum(held_ms, lasts_ms)
        too_light = np.abs(mean).round(3) < LIGHT_MS
        self._calm_ms = np.where(typed, held_ms, np.minimum(held_ms, MEASURED_LASTS_MS)) * too_light

    def row_at(self, time_ms: ArrayLike) -> NDArray[np.intp]:
        """The index of the wind that held then, or of the first. There must be one."""
        return np.asarray(np.maximum(np.searchsorted(self.time_ms, time_ms, side="right") - 1, 0))

    def sector_since(self, time_ms: float) -> tuple[float, float]:
        """The middle and the width, in degrees, of all the courses that the air may have taken since then."""
        courses_deg = np.array([swing.course_deg[self.row_at(time_ms) :] for swing in self.swings])
        return (courses_deg.min() + courses_deg.max()) / 2, np.ptp(courses_deg)

    def upwind(self, rows: NDArray[np.intp]) -> NDArray[np.complex128]:
        """Vectors of length 1 that point into the wind, as north + i east."""
        return -np.exp(1j * np.radians(self.towards_deg[rows]))

    def calm_ms_since(self, time_ms: Floats) -> Floats:
        """For how long it has been calm or nearly so since then, in all. It is above zero in a calm."""
        return self._total_since(self._calm_ms, np.minimum(time_ms, self.now_ms))

    def unknown_ms_since(self, time_ms: Floats) -> Floats:
        """For how long the wind has been unknown or old since then, in all."""
        return self.now_ms - time_ms - self._total_since(self._known_ms, time_ms)

    def _total_since(self, lengths_ms: NDArray[np.int64], time_ms: Floats) -> Floats:
        """`lengths_ms` are those of spells that begin at each row."""
        if not len(lengths_ms):
            return np.zeros(len(time_ms))
        after_ms = np.cumsum(lengths_ms[::-1])[::-1]
        row = np.maximum(np.searchsorted(self._rows_ms, time_ms, side="right") - 1, 0)
        return np.asarray(after_ms[row] - np.clip(time_ms - self._rows_ms[row], 0, lengths_ms[row]))


def _is_blind(history: WindHistory) -> Mask:
    """The rows of a vane that has stuck while the speed goes on changing, or that has repeated for long."""
    if not history.stuck.any():
        return history.stuck
    run = np.cumsum(~history.stuck | (np.diff(history.from_deg, prepend=np.nan) != 0))
    first = np.searchsorted(run, run)
    speed_varies = np.bincount(run, np.abs(history.speed_ms - history.speed_ms[first]) > 0)[run] > 0
    too_long = history.time_ms - history.time_ms[first] > REPEATED_LASTS_MS
    return np.asarray(history.stuck & (speed_varies | too_long))
