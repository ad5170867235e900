"""Turns stale minutes into rollups, and rollups into the ones above them."""

import time
from collections import defaultdict
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from downwind.arrays import Records
from downwind.clock import MINUTE_MS
from downwind.directory import Directory
from downwind.readings import track
from downwind.rollups import reader
from downwind.rollups.tree import FAN, TOP_LEVEL, Slots, mark_stale
from downwind.storage.database import Database
from downwind.storage.ledger import Transaction
from downwind.storage.schema import rollups, stale_rollups

# A minute is sealed once nothing has been written to it for this long.
QUIET_MS = 10_000

_KINDS = (reader.ZONES, reader.PEAKS, reader.LEGS)
_PIECE_BYTES = 4_000_000
_STEP_S = 0.1
_stale = stale_rollups.c


class Sealer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._directory = Directory()

    def seal_all(self, now_ms: int) -> None:
        while self.step(now_ms):
            pass

    def step(self, now_ms: int) -> bool:
        """Seal a few, holding the write lock only to store them. Answers whether there were any."""
        made = []
        with self._database.read() as connection:
            self._directory = self._directory.current(connection)
            deadline = time.monotonic() + _STEP_S
            for mark in _ready(connection, now_ms):
                made.append((mark, self._summarise(connection, mark)))
                if time.monotonic() > deadline:
                    break
        if made:
            with self._database.write() as transaction:
                for mark, summaries in made:
                    _store(transaction, mark, summaries, now_ms)
        return bool(made)

    def _summarise(self, connection: Connection, mark: Any) -> dict[int, Records]:
        site = self._directory.sites[mark.site]
        if mark.level == 0:
            period = mark.slot * MINUTE_MS, (mark.slot + 1) * MINUTE_MS
            return {kind.number: kind.of_track(connection, site, self._directory, *period) for kind in _KINDS}
        below = [Slots(mark.level - 1, mark.slot * FAN, (mark.slot + 1) * FAN)]
        return {
            kind.number: kind.merge(reader.sealed(connection, kind, site.number, below))
            for kind in _KINDS
            if mark.level <= kind.top_level
        }


def _ready(connection: Connection, now_ms: int) -> list[Any]:
    """Marks whose span is over and that have nothing stale below them."""
    over = (_stale.slot + 1) * MINUTE_MS <= now_ms
    quiet = select(stale_rollups).where(_stale.level == 0, over, _stale.time_ms <= now_ms - QUIET_MS)
    if minutes := connection.execute(quiet.limit(200)).all():
        return list(minutes)
    marks = connection.execute(select(stale_rollups)).all()
    waiting: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
    for mark in marks:
        waiting[mark.site].update(
            (level, mark.slot // FAN ** (level - mark.level))
            for level in range(mark.level + 1, TOP_LEVEL + 1)
        )
    return [
        mark
        for mark in marks
        if mark.level
        and (mark.slot + 1) * FAN**mark.level * MINUTE_MS <= now_ms
        and (mark.level, mark.slot) not in waiting[mark.site]
    ]


def _store(transaction: Transaction, mark: Any, summaries: dict[int, Records], now_ms: int) -> None:
    connection = transaction.connection
    unchanged = (_stale[name] == getattr(mark, name) for name in ("site", "level", "slot", "change_id"))
    if not connection.execute(delete(stale_rollups).where(*unchanged)).rowcount:
        return  # written to meanwhile: it stays stale
    for kind, summary in summaries.items():
        key = {"site": mark.site, "kind": kind, "level": mark.level, "slot": mark.slot}
        connection.execute(delete(rollups).filter_by(**key))
        size = _PIECE_BYTES // summary.itemsize
        for piece, start in enumerate(range(0, len(summary), size)):
            data = summary[start : start + size].tobytes()
            connection.execute(
                insert(rollups), key | {"piece": piece, "change_id": transaction.change_id, "data": data}
            )
    if mark.level == 0:
        track.compact(transaction, mark.site, mark.slot)
    if mark.level < TOP_LEVEL:
        mark_stale(transaction, mark.site, np.array([mark.slot // FAN]), now_ms, mark.level + 1)
