"""Grades stored readings again, newest first, a few whole minutes a transaction so that ingest goes on."""

import time

import numpy as np
from sqlalchemy import Connection, func, select

from downwind.arrays import Records, split_by
from downwind.clock import MINUTE_MS
from downwind.devices.terminal import MAX_T90_S
from downwind.directory import Directory
from downwind.grading import backlog
from downwind.grading.grade import grade, name_model
from downwind.readings import track
from downwind.readings.rows import from_records, to_columns
from downwind.rollups.tree import mark_stale
from downwind.sites.site import Site
from downwind.storage import bulk
from downwind.storage.database import Database
from downwind.storage.ledger import Kind, Transaction
from downwind.storage.schema import readings, track_parts

_READINGS_A_STEP = 3000
_GRADED = ("grade", "model", "status", "membership_pct")
_parts = track_parts.c


class Regrader:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._directory = Directory()

    def step(self, now_ms: int) -> bool:
        """Answers whether there was anything to do."""
        with self._database.read() as connection:
            self._directory = self._directory.current(connection)
        waiting = [site.number for site in self._directory.sites.values() if site.regrading]
        for number in waiting:
            began_s = time.monotonic()
            with self._database.write() as transaction:
                self._directory = self._directory.at(transaction.connection, transaction.setup)
                self._regrade_some(transaction, self._directory.sites[number], now_ms)
            time.sleep(time.monotonic() - began_s)  # ingest gets the write lock for at least half the time
        return bool(waiting)

    def _regrade_some(self, transaction: Transaction, site: Site, now_ms: int) -> None:
        connection = transaction.connection
        waiting = backlog.of(connection, site.number)
        minutes = _next_minutes(connection, site.number, waiting) if waiting else []
        if not waiting or not minutes:
            backlog.clear(transaction, site.number, now_ms)
            return
        first, last = minutes[-1], minutes[0]
        period = readings.c.time_ms.between(first * MINUTE_MS, (last + 1) * MINUTE_MS - 1)
        before = from_records(
            connection.execute(select(readings).where(readings.c.site == site.number, period)).all()
        )
        rows = before.copy()
        grade(rows, self._directory)
        name_model(connection, site.network)
        if (changed := _differ(rows, before)).any():
            bulk.insert(connection, readings, to_columns(rows.compress(changed)), replace=True)
        for minute, own in split_by(rows["time_ms"] // MINUTE_MS, rows):
            in_arrival = own.take(np.argsort(own["received_ms"], kind="stable"))
            track.rewrite(transaction, site.number, minute, track.from_rows(in_arrival))

        # A hazard that comes or goes also changes the doubt that it casts on the minutes before it.
        touched = np.unique(np.subtract.outer(minutes, np.arange(round(MAX_T90_S * 1000) // MINUTE_MS + 1)))
        mark_stale(transaction, site.number, touched, now_ms)
        transaction.announce(site.number, Kind.READINGS, now_ms, first, last, 0)
        backlog.advance(transaction, site.number, waiting._replace(end=first))


def _next_minutes(connection: Connection, site: int, waiting: backlog.Backlog) -> list[int]:
    """Falling."""
    sizes = select(_parts.minute, func.sum(_parts.readings)).where(
        _parts.site == site, _parts.minute >= waiting.first, _parts.minute < waiting.end
    )
    found = connection.execute(sizes.group_by(_parts.minute).order_by(_parts.minute.desc()).limit(200)).all()
    totals = np.cumsum([int(count) for _, count in found])
    return [minute for minute, _ in found[: max(1, int(np.searchsorted(totals, _READINGS_A_STEP, "right")))]]


def _differ(rows: Records, before: Records) -> np.ndarray:
    return np.asarray(np.column_stack([rows[name] != before[name] for name in _GRADED]).any(axis=1))
