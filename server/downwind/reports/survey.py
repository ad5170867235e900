"""What a report needs of a period's readings, in one pass over the track."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from downwind.arrays import Records, joined
from downwind.clock import MINUTE_MS
from downwind.readings import track
from downwind.readings.levels import counted_ppm
from downwind.reports import averages
from downwind.sites.site import Site
from downwind_models.errors import InputError
from downwind_models.gas.gases import GASES
from downwind_models.gas.grades import Status

MOST_READINGS = 10_000_000

_STAMP = np.dtype([(name, track.TRACK[name]) for name in ("time_ms", "seq", "device", "grade", "flags")])


@dataclass(frozen=True)
class Survey:
    stamps: Records  # of every reading, by terminal and then time
    minutes: Records
    worst: Records  # one row of the track, or none
    peaks: list[Records]  # the same for each gas
    statuses: np.ndarray  # [device, gas, status]: how many readings


def read(connection: Connection, site: Site, devices: int, from_ms: int, to_ms: int) -> Survey:
    if (count := track.count(connection, site.number, from_ms, to_ms)) > MOST_READINGS:
        raise InputError(
            f"The period holds {count:,} readings, and a report covers up to {MOST_READINGS:,}. "
            "Choose a shorter one."
        )
    stamps, minutes, notable = [], [], []
    statuses = np.zeros((devices, len(GASES), len(Status)), np.int64)
    for rows in track.between(connection, site.number, from_ms, to_ms):
        stamps.append(rows[list(_STAMP.names or ())].astype(_STAMP))
        minutes.append(averages.by_span(averages.of_readings(rows), MINUTE_MS))
        notable += [_worst(rows, site), *_peaks(rows)]
        at, gas = np.nonzero(rows["status"])
        np.add.at(statuses, (rows["device"][at], gas, rows["status"][at, gas]), 1)
    rows = joined(notable, track.TRACK)
    return Survey(
        track.in_order(joined(stamps, _STAMP)),
        averages.by_span(joined(minutes, averages.SUMS), MINUTE_MS),
        _worst(rows, site),
        _peaks(rows),
        statuses,
    )


def _worst(rows: Records, site: Site) -> Records:
    rows = rows.compress(rows["grade"] == rows["grade"].max(initial=0))
    return _highest(rows, site.limits.severity(counted_ppm(rows)))


def _peaks(rows: Records) -> list[Records]:
    """A sensor that is over range may send no value at all."""
    ppm = counted_ppm(rows)
    ppm[np.isnan(ppm) & (rows["status"] == Status.OVER_RANGE)] = np.finfo(float).min
    return [_highest(rows, column) for column in ppm.T]


def _highest(rows: Records, values: np.ndarray) -> Records:
    return rows.take([] if np.isnan(values).all() else [int(np.nanargmax(values))])
