"""Judging and grading stored readings again, after a change of settings or the arrival of a neighbour."""

import numpy as np
from sqlalchemy import Connection

from downwind.base.arrays import Ints, Records, joined
from downwind.base.clock import MINUTE_MS
from downwind.base.database import bulk
from downwind.base.database.ledger import Transaction
from downwind.base.database.schema import readings
from downwind.pipeline import takeoffs
from downwind.pipeline.grading import grade, name_model
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store import device_states, late_hazards, neighbours, other_gases, track
from downwind.store.rollups.tree import mark_stale
from downwind.store.rows import judging_order, to_columns
from downwind_models.gas.quality import judge

_VERDICTS = (
    "grade",
    "model",
    "status",
    "membership_pct",
    "flags",
    "placed_lat",
    "placed_lon",
    "reach_m",
    "derived_height_m",
    "height_basis",
)


def judged_again(
    connection: Connection,
    site: Site,
    directory: Directory,
    stored: Records,
    newest_ms: np.ndarray | None = None,
) -> Records:
    """A copy of the rows, with the verdicts that these settings give.

    `stored` is all that its devices have in some stretches of time. `newest_ms` is as in the devices' states.
    """
    if newest_ms is None:
        newest_ms = device_states.load(connection, len(directory.specs))["newest_ms"]
    outside = neighbours.around(connection, site, stored.take(judging_order(stored)), newest_ms)
    together = joined([stored, outside], stored.dtype)
    order = judging_order(together)
    findings = judge.among_neighbours(together.take(order), directory.fleet_of(site), site.limits)
    rows = stored.copy()
    other_gases.flag(rows, other_gases.stored_names(connection, rows), directory)
    takeoffs.derive_again(connection, site, rows)
    grade(rows, site, directory, findings.take(np.argsort(order)[: len(rows)]))
    return rows


def revise(
    transaction: Transaction,
    site: Site,
    directory: Directory,
    stored: Records,
    now_ms: int,
    newest_ms: np.ndarray | None = None,
) -> Ints:
    """Store the verdicts of `judged_again`, and return the minutes of the track that changed."""
    connection = transaction.connection
    rows = judged_again(connection, site, directory, stored, newest_ms)
    name_model(connection, site.network)
    if (changed := _differ(rows, stored)).any():
        bulk.insert(connection, readings, to_columns(rows.compress(changed)), replace=True)
        late_hazards.note(connection, site, rows.compress(rows["grade"] > stored["grade"]))
    compact = track.from_rows(rows.take(judging_order(rows)))
    minutes = track.replace(
        transaction, site.number, compact, track.parts_around(connection, site.number, rows)
    )
    if len(minutes):
        mark_changed(transaction, site, directory, minutes, now_ms)
    return minutes


def mark_changed(
    transaction: Transaction, site: Site, directory: Directory, minutes: Ints, now_ms: int
) -> None:
    """A hazard that comes or goes also changes the doubt that it casts on the minutes before it."""
    back = np.arange(-(-round(directory.fleet_of(site).longest_t90_s * 1000) // MINUTE_MS) + 1)
    mark_stale(transaction, site.number, np.unique(np.subtract.outer(minutes, back)), now_ms)


def _differ(rows: Records, before: Records) -> np.ndarray:
    new, old = (np.column_stack([each[name] for name in _VERDICTS]) for each in (rows, before))
    return np.asarray(((new != old) & ~(np.isnan(new) & np.isnan(old))).any(axis=1))
