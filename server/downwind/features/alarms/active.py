"""The open and acknowledged alarms, in memory and in the database. What people do is in handling.py."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, bindparam, insert, select, update

from downwind.base.arrays import Records
from downwind.base.database.alarm_tables import alarms
from downwind.base.database.ledger import Kind, Transaction
from downwind.base.database.mysql_ahead import without_waiting
from downwind.features.alarms import outbox
from downwind.features.alarms.episode import Episode
from downwind.features.alarms.rules import Trigger
from downwind.features.alarms.store import ACTIVE
from downwind.store import track
from downwind_models.gas.quality.flags import Flag, has
from downwind_models.gas.quality.height_basis import is_guess
from downwind_models.messages import Message

# While an alarm's cause lasts, its row is updated and browsers are told at most this often.
_WRITE_MS = 5000
_UPDATE = update(alarms).where(alarms.c.id == bindparam("of_id"))


@dataclass(eq=False)
class _FaultAlarm:
    """A `silent` or a `sensor` alarm."""

    id: int
    heard_ms: int
    last_seen_ms: int

    def columns(self) -> dict[str, Any]:
        return {"heard_ms": self.heard_ms, "last_seen_ms": self.last_seen_ms}


class ActiveAlarms:
    def __init__(self, connection: Connection) -> None:
        self.episodes: defaultdict[tuple[int, str], list[Episode]] = defaultdict(list)  # by site and gas
        self.last_covering: dict[tuple[int, int, int], Episode] = {}  # by site, device and gas
        self._faults: dict[tuple[int, int, str], _FaultAlarm] = {}  # by `_fault_key`
        self._deferred: dict[Episode | _FaultAlarm, int] = {}  # each alarm's site
        self._written_ms = 0
        for row in connection.execute(select(alarms).where(ACTIVE).order_by(alarms.c.id.desc())):
            if row.kind == "gas":
                self.episodes[row.site, row.gas].append(Episode.stored(row))
            elif row.kind in ("silent", "sensor"):
                fault = _FaultAlarm(row.id, row.heard_ms, row.last_seen_ms)
                self._faults.setdefault(_fault_key(row.site, row.kind, row.device, row.reason), fault)

    def open(
        self,
        transaction: Transaction,
        site: int,
        trigger: Trigger,
        first: tuple[Records, float | None],
        received_ms: int,
        now_ms: int,
    ) -> int:
        """Stores a new alarm and returns its id. `first` is its first reading, with that reading's value."""
        row: dict[str, Any] = {"site": site, "kind": trigger.kind, "gas": trigger.gas}
        row |= _trigger_columns(trigger, received_ms)
        row |= {"opened_ms": now_ms, "heard_ms": now_ms, "last_seen_ms": trigger.last_seen_ms}
        row |= _prefixed_columns("first", *first)
        row |= _prefixed_columns("worst", trigger.reading, trigger.value)
        return int(transaction.connection.execute(insert(alarms), row).lastrowid)

    def reopen(self, transaction: Transaction, alarm_id: int, trigger: Trigger, received_ms: int) -> None:
        again = update(alarms).where(alarms.c.id == alarm_id).values(revision=alarms.c.revision + 1)
        transaction.connection.execute(again.values(_trigger_columns(trigger, received_ms)))

    def set_worst(
        self, transaction: Transaction, alarm_id: int, reading: Records, value: float | None
    ) -> None:
        _update(transaction, alarm_id, _prefixed_columns("worst", reading, value))

    def write_later(self, site: int, alarm: Episode | _FaultAlarm) -> None:
        """Records that the alarm's cause lasts. Nobody is notified of that, so the write can wait."""
        self._deferred[alarm] = site

    def write(self, transaction: Transaction, alarm: Episode | _FaultAlarm, **more: object) -> None:
        _update(transaction, alarm.id, alarm.columns() | more)

    def write_deferred(self, transaction: Transaction, now_ms: int, *, at_once: bool = False) -> None:
        if self._deferred and (at_once or abs(now_ms - self._written_ms) >= _WRITE_MS):
            for alarm, site in self._deferred.items():
                self.write(transaction, alarm)
                transaction.announce(site, Kind.ALARMS, now_ms)
            self._deferred, self._written_ms = {}, now_ms

    def report_fault(
        self,
        transaction: Transaction,
        site: int,
        trigger: Trigger,
        received_ms: int,
        now_ms: int,
        quiet_ms: int,
    ) -> None:
        """Opens a `silent` or `sensor` alarm, or sounds the existing one again.

        A silence triggers only once, so every further one sounds. A sensor's fault triggers with each
        reading, so it sounds again only after it has been absent for `quiet_ms`.
        """
        key = _fault_key(site, trigger.kind, int(trigger.reading["device"][0]), trigger.reason)
        if (known := self._faults.get(key)) is None:
            alarm_id = self.open(transaction, site, trigger, (trigger.reading, None), received_ms, now_ms)
            self._faults[key] = _FaultAlarm(alarm_id, now_ms, trigger.last_seen_ms)
            outbox.post(transaction, site, alarm_id, "opened", now_ms)
            return
        away_ms = max(now_ms - known.heard_ms, trigger.time_ms - known.last_seen_ms)
        known.heard_ms, known.last_seen_ms = now_ms, max(known.last_seen_ms, trigger.last_seen_ms)
        if trigger.kind == "silent" or away_ms > quiet_ms:
            self.reopen(transaction, known.id, trigger, received_ms)
            self.write(transaction, known)
            outbox.post(transaction, site, known.id, "returned", now_ms)
        else:
            self.write_later(site, known)


def _update(transaction: Transaction, alarm_id: int, columns: dict[str, Any]) -> None:
    with without_waiting(transaction.connection):
        transaction.connection.execute(_UPDATE, {"of_id": alarm_id, **columns})


def _prefixed_columns(prefix: str, reading: Records, value: float | None) -> dict[str, Any]:
    return {f"{prefix}_{column}": value for column, value in _reading_columns(reading, value).items()}


def _trigger_columns(trigger: Trigger, received_ms: int) -> dict[str, Any]:
    above_ground = ~has(trigger.reading, Flag.ABOVE_TAKEOFF) & ~is_guess(trigger.reading)
    height_m = float(np.where(above_ground, trigger.reading["height_m"], np.nan)[0])
    return _reading_columns(trigger.reading, trigger.value) | {
        "state": "open",
        "grade": int(trigger.grade),
        "reason": trigger.reason,
        "height_m": None if np.isnan(height_m) else round(height_m, 2),
        "received_ms": received_ms,
    }


def _reading_columns(reading: Records, value: float | None) -> dict[str, Any]:
    """The column `value_ppm` holds the value in its gas's own unit."""
    lat, lon = (None if np.isnan(each[0]) else float(each[0]) for each in track.position(reading))
    device, measured_ms = int(reading["device"][0]), int(reading["time_ms"][0])
    return {"device": device, "value_ppm": value, "lat": lat, "lon": lon, "measured_ms": measured_ms}


def _fault_key(site: int, kind: str, device: int, reason: Message) -> tuple[int, int, str]:
    """Each fault of each sensor has its own alarm, and only the reason says which fault it is.

    Reasons are compared in English, whoever is reading, because 0.1.0 stored only that sentence. If one is
    reworded, a fault that lasts through the upgrade opens a second alarm.
    """
    return site, device, str(reason) if kind == "sensor" else kind
