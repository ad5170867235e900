"""Time series and flight lines, reduced on the server."""

import math
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from downwind.arrays import Records, best_of, joined, split_by, starts_of
from downwind.clock import MINUTE_MS
from downwind.directory import Directory
from downwind.readings import peaks, present, track
from downwind.readings.history import Selection
from downwind.rollups import reader
from downwind_models.gas.quality.flags import Flag, has

# Past this many readings in the period, steps are whole minutes, which rollups can serve.
FINE_READINGS = 500_000
TRACK_POINTS = 50_000


def peaks_by_step(
    connection: Connection, wanted: Selection, directory: Directory, points: int
) -> dict[str, Any]:
    """Each gas's peak in each step, so that no exceedance is averaged away."""
    period = wanted.from_ms, wanted.to_ms
    step_ms = 1000 * max(math.ceil((wanted.to_ms - wanted.from_ms - 1) / points / 1000), 1)

    def reduced(rows: Records) -> Records:
        if wanted.device is not None:
            rows = rows.compress(rows["device"] == wanted.device)
        return peaks.reduce(rows, rows["first_ms"] // step_ms)

    if step_ms >= MINUTE_MS or track.count(connection, wanted.site.number, *period) > FINE_READINGS:
        step_ms = math.ceil(step_ms / MINUTE_MS) * MINUTE_MS
        rows = reader.read(connection, reader.PEAKS, wanted.site, directory, *period)
    else:
        rows = joined(
            [reduced(peaks.each(c)) for c in track.between(connection, wanted.site.number, *period)],
            peaks.PEAKS,
        )
    rows = reduced(rows)
    columns = pl.DataFrame(present.gas_columns(rows)).to_dict(as_series=False)
    return {
        "step_s": step_ms // 1000,
        "time": (rows["first_ms"] // step_ms * (step_ms // 1000)).tolist(),
        **columns,
    }


def flight_lines(connection: Connection, wanted: Selection, directory: Directory) -> list[dict[str, Any]]:
    """Each device's positions, thinned evenly in time to about `TRACK_POINTS` in all."""
    site, period = wanted.site.number, (wanted.from_ms, wanted.to_ms)
    step_ms = 1000 * max(math.ceil(track.count(connection, site, *period) / TRACK_POINTS), 1)

    def thinned(rows: Records) -> Records:
        keys = (rows["device"].astype(np.int64) << 40) + rows["time_ms"] // step_ms
        order = np.argsort(keys)
        return rows.take(order[best_of(starts_of(keys[order]), rows["time_ms"][order])])

    def placed(rows: Records) -> Records:
        return rows.compress(
            ~has(rows, Flag.NO_FIX) & ((rows["device"] == wanted.device) | (wanted.device is None))
        )

    rows = thinned(
        joined([thinned(placed(rows)) for rows in track.between(connection, site, *period)], track.TRACK)
    )
    lines = []
    for device, own in split_by(rows["device"], rows):
        lat, lon = track.position(own)
        times = (own["time_ms"] / 1000).tolist()
        lines.append(
            {
                "device": directory.device_ids[device],
                "time": times,
                "lat": lat.tolist(),
                "lon": lon.tolist(),
                "height_m": present.numbers(own["height_m"]).to_list(),
            }
        )
    return lines
