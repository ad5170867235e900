"""Grades stored readings again, newest first. Each transaction takes a few minutes of readings, so that
ingest goes on between them.
"""

import numpy as np
from sqlalchemy import Connection, func, select

from downwind.base.clock import MINUTE_MS
from downwind.base.database.database import Database
from downwind.base.database.ledger import Kind, Transaction
from downwind.base.database.schema import readings, track_parts
from downwind.pipeline import regrading
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store import regrade_backlog
from downwind.store.rows import from_records

_READINGS_A_STEP = 3000
_parts = track_parts.c


class Regrader:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._directory = Directory()

    def step(self, now_ms: int) -> bool:
        """Returns whether there was anything to do."""
        with self._database.read() as connection:
            self._directory = self._directory.current(connection)
            unsettled = (site.number for site in self._directory.sites.values() if site.regrading)
            sites = [number for number in unsettled if regrade_backlog.of(connection, number)]
        for number in sites:
            with self._database.write_step() as transaction:
                self._directory = self._directory.at(transaction.connection, transaction.setup)
                self._regrade_some(transaction, self._directory.sites[number], now_ms)
        return bool(sites)

    def _regrade_some(self, transaction: Transaction, site: Site, now_ms: int) -> None:
        connection = transaction.connection
        backlog = regrade_backlog.of(connection, site.number)
        minutes = _next_minutes(connection, site.number, backlog) if backlog else []
        if not backlog or not minutes:
            regrade_backlog.clear(transaction, site.number, now_ms)
            return
        first, last = minutes[-1], minutes[0]
        period = readings.c.time_ms.between(first * MINUTE_MS, (last + 1) * MINUTE_MS - 1)
        rows = connection.execute(select(readings).where(readings.c.site == site.number, period)).all()
        regrading.revise(transaction, site, self._directory, from_records(rows, site.gas_list), now_ms)
        transaction.announce(site.number, Kind.READINGS, now_ms, first, last, 0)
        regrade_backlog.advance(transaction, site.number, backlog._replace(end=first))


def _next_minutes(connection: Connection, site: int, backlog: regrade_backlog.Backlog) -> list[int]:
    """Returns the minutes for one transaction, newest first: at least one, and more while they are small."""
    sizes = select(_parts.minute, func.sum(_parts.readings)).where(
        _parts.site == site, _parts.minute >= backlog.first, _parts.minute < backlog.end
    )
    found = connection.execute(sizes.group_by(_parts.minute).order_by(_parts.minute.desc()).limit(200)).all()
    totals = np.cumsum([int(count) for _, count in found])
    return [minute for minute, _ in found[: max(1, int(np.searchsorted(totals, _READINGS_A_STEP, "right")))]]
