"""Writing one site's graded readings, with what they change in the readings already stored."""

import numpy as np

from downwind.base.arrays import Ints, Records
from downwind.base.clock import MINUTE_MS
from downwind.base.database import bulk
from downwind.base.database.schema import readings
from downwind.pipeline import regrading
from downwind.pipeline.follower import Followed
from downwind.pipeline.grading import grade
from downwind.pipeline.hooks import Writing
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store import late_hazards, neighbours, track, wind
from downwind.store.rollups.tree import mark_stale
from downwind.store.rows import to_columns
from downwind.zones.lag import reach_back_ms


def save(
    writing: Writing, site: Site, rows: Records, wind_ms: Ints, followed: Followed
) -> tuple[Records, Ints]:
    """Returns the rows' copy for the track, and the minutes whose map may have changed."""
    transaction, directory, _, now_ms = writing
    connection, revised = transaction.connection, followed.at_hand
    # The rows' own statement is the longest. A query would wait for it, so all reading comes before it, and
    # all else is worked out while the database is busy. The table takes rows fastest in its own order.
    measured = wind.measured_by(connection, site.number, rows, wind_ms)
    parts_to_revise = track.parts_around(connection, site.number, revised)
    bulk.insert(connection, readings, to_columns(rows.take(np.argsort(rows["time_ms"], kind="stable"))))

    compact = track.from_rows(rows)
    track.append(transaction, site.number, compact)
    wind.add_measured(transaction, site.number, measured, directory.specs, now_ms)
    late_hazards.note(connection, site, rows)
    minutes = _minutes_touched(rows, site, directory)
    if len(revised):
        grade(revised, site, directory, followed.their_findings)
        bulk.insert(connection, readings, to_columns(revised), replace=True)
        track.replace(transaction, site.number, track.from_rows(revised), parts_to_revise)
        minutes = np.append(minutes, revised["time_ms"] // MINUTE_MS)
    mark_stale(transaction, site.number, np.unique(minutes), now_ms)
    return compact, minutes


def judge_again(writing: Writing, site: Site, stretches: list[neighbours.Stretch]) -> Ints:
    """Returns the minutes that changed."""
    transaction, directory, states, now_ms = writing
    stored = neighbours.within(transaction.connection, site, stretches)
    return regrading.revise(transaction, site, directory, stored, now_ms, states["newest_ms"])


def _minutes_touched(rows: Records, site: Site, directory: Directory) -> Ints:
    """The rows' own minutes, and the earlier ones on which a hazard casts doubt. Some come more than once."""
    minutes = rows["time_ms"] // MINUTE_MS
    back = minutes - (rows["time_ms"] - reach_back_ms(rows, directory.fleet_of(site))) // MINUTE_MS
    return np.concatenate([minutes[back >= step] - step for step in range(int(back.max()) + 1)])
