"""Deleting old readings, a little at a time so that ingest goes on. Off unless it is asked for."""

import numpy as np
from sqlalchemy import delete, select

from downwind.clock import MINUTE_MS
from downwind.rollups.tree import mark_stale
from downwind.storage.database import Database
from downwind.storage.ledger import Kind
from downwind.storage.schema import aliases, devices, readings, sites, track_parts

_READINGS_A_STEP = 20_000
_parts = track_parts.c


def prune_next(database: Database, before_ms: int, now_ms: int) -> bool:
    """Delete the oldest whole minutes before `before_ms`, and answer whether there were any."""
    with database.write() as transaction:
        connection = transaction.connection
        for site in connection.scalars(select(sites.c.number)).all():
            oldest = select(_parts.minute, _parts.readings).where(
                _parts.site == site, _parts.minute < before_ms // MINUTE_MS
            )
            parts = np.array(connection.execute(oldest.order_by(_parts.minute).limit(1000)).all(), np.int64)
            if not len(parts):
                continue
            minutes = np.unique(parts[parts[:, 1].cumsum() - parts[:, 1] < _READINGS_A_STEP, 0])
            end_ms = (int(minutes[-1]) + 1) * MINUTE_MS
            own = aliases.c.device.in_(select(devices.c.number).where(devices.c.site == site))
            connection.execute(delete(readings).where(readings.c.site == site, readings.c.time_ms < end_ms))
            connection.execute(
                delete(track_parts).where(_parts.site == site, _parts.minute <= int(minutes[-1]))
            )
            connection.execute(delete(aliases).where(own, aliases.c.time_ms < end_ms))
            mark_stale(transaction, site, minutes, now_ms)
            transaction.announce(site, Kind.ZONES, now_ms)
            return True
    return False
