"""Groups the hazardous readings of each gas, so that alarms need to look at only a few of them."""

from typing import NamedTuple

import numpy as np

from downwind.base.arrays import Records, best_of, ends_of
from downwind.base.clock import MINUTE_MS
from downwind_models.gas.gas_list import GasList
from downwind_models.gas.grades import Grade
from downwind_models.gas.quality.flags import Flag, has

# A place is a latitude and a longitude in thousandths of a degree, so places are about 100 m apart.
Place = tuple[int, int]
PLACES_PER_DEGREE = 1000


class Sighting(NamedTuple):
    """One device's readings of one grade, in one place and minute.

    `intensity` is the highest among them, on the scale of `GasList.intensity`. Too little oxygen and too much
    are different hazards, which `is_shortfall` tells apart.
    """

    first_ms: int
    last_ms: int
    device: int
    place: Place | None
    grade: int
    intensity: float
    is_shortfall: bool
    is_mean: bool
    rows: Records  # rows of the track, which many sightings share
    first_row: int
    highest_row: int

    @property
    def first(self) -> Records:
        return self.rows[self.first_row : self.first_row + 1]

    @property
    def highest(self) -> Records:
        return self.rows[self.highest_row : self.highest_row + 1]


def of(
    rows: Records,
    gases: GasList,
    grade: np.ndarray,
    intensity: np.ndarray,
    is_mean: np.ndarray | None = None,
) -> dict[int, list[Sighting]]:
    """The sightings of each gas that has any, by its column, with the earliest first.

    `rows` are sorted by device and time. The other arrays are by row and gas.
    """
    gas, at = np.nonzero(grade.T >= Grade.LIGHT)
    if not len(at):
        return {}
    time_ms, device, level = rows["time_ms"][at], rows["device"][at], grade[at, gas]
    # A reading with no fix is taken to be where its terminal last had one.
    placed = (~has(rows, Flag.NO_FIX) | ~np.isnan(rows["reach_m"]))[at]
    lat, lon = (
        np.rint(rows[name][at] * (PLACES_PER_DEGREE / 1e7)).astype(np.int64) for name in ("lat_e7", "lon_e7")
    )
    short = (rows["ppm"][at, gas] < gases.background[gas]) & (gas == gases.oxygen)
    same = np.array([gas, device, time_ms // MINUTE_MS, lat, lon, level, short])
    starts = np.flatnonzero(np.append(True, (same[:, 1:] != same[:, :-1]).any(axis=0)))
    values = np.nan_to_num(intensity[at, gas])  # a sensor that is over range may give no value
    highest = best_of(starts, values, -time_ms)
    means = np.zeros(len(starts), bool) if is_mean is None else is_mean[at[highest], gas[highest]]
    columns = (
        *(gas[starts], placed[starts], lat[starts], lon[starts], at[starts], at[highest]),
        *(time_ms[starts], time_ms[ends_of(starts, len(at)) - 1], device[starts]),
        *(level[starts], values[highest], short[starts], means),
    )
    order = np.lexsort((time_ms[starts], gas[starts]))
    found: dict[int, list[Sighting]] = {}
    for column, known, north, east, first, top, first_ms, last_ms, number, worst, value, low, mean in zip(
        *(each[order].tolist() for each in columns), strict=True
    ):
        place = (north, east) if known else None
        found.setdefault(column, []).append(
            Sighting(first_ms, last_ms, number, place, worst, value, low, mean, rows, first, top)
        )
    return found
