"""The alarms that are open or acknowledged: one an episode, escalating in place until a person closes it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, insert, select, update

from downwind.alarms import outbox
from downwind.alarms.rules import Finding
from downwind.alarms.store import ACTIVE
from downwind.readings import track
from downwind.storage.alarm_tables import alarms
from downwind.storage.ledger import Kind, Transaction
from downwind_models.gas.gases import GAS_IDS
from downwind_models.gas.grades import Grade

# While an episode lasts, `last_seen` is written no more often than this.
_TOUCH_MS = 5000


@dataclass
class _Active:
    id: int
    grade: int
    last_seen_ms: int
    touched_ms: int = 0


class Board:
    def __init__(self, connection: Connection) -> None:
        self._active = {
            _episode(row.site, row.kind, row.gas, row.device): _Active(row.id, row.grade, row.last_seen_ms)
            for row in connection.execute(select(alarms).where(ACTIVE))
        }

    def gas_grades(self, site: int) -> np.ndarray:
        """For each gas, the grade that it must pass to raise or escalate an alarm."""
        found = (self._active.get(_episode(site, "gas", gas, 0)) for gas in GAS_IDS)
        return np.array([active.grade if active else Grade.UNKNOWN for active in found])

    def report(
        self, transaction: Transaction, site: int, finding: Finding, received_ms: int, now_ms: int
    ) -> None:
        device, measured_ms = int(finding.reading["device"][0]), int(finding.reading["time_ms"][0])
        episode = _episode(site, finding.kind, finding.gas, device)
        active = self._active.get(episode)
        # Each silence is reported once, so another one is news.
        if active and finding.grade <= active.grade and finding.kind != "silent":
            self._touch(transaction, site, active, measured_ms, now_ms)
            return

        lat, lon = track.position(finding.reading)
        place = {"lat": lat[0], "lon": lon[0], "height_m": round(float(finding.reading["height_m"][0]), 2)}
        last_seen_ms = max(measured_ms, active.last_seen_ms) if active else measured_ms
        values: dict[str, Any] = {
            "state": "open",
            "grade": int(finding.grade),
            "device": device,
            "reason": finding.reason,
            "value_ppm": finding.value_ppm,
            **{name: None if np.isnan(value) else float(value) for name, value in place.items()},
            "measured_ms": measured_ms,
            "received_ms": received_ms,
            "last_seen_ms": last_seen_ms,
        }
        connection = transaction.connection
        if active:
            alarm_id = active.id
            connection.execute(update(alarms).where(alarms.c.id == alarm_id), values)
        else:
            values |= {"site": site, "kind": finding.kind, "gas": finding.gas, "opened_ms": now_ms}
            alarm_id = connection.execute(insert(alarms), values).lastrowid
        self._active[episode] = _Active(alarm_id, finding.grade, last_seen_ms, now_ms)
        event = "opened" if not active else "escalated" if finding.grade > active.grade else "returned"
        outbox.post(transaction, site, alarm_id, event, now_ms)

    def still_there(
        self, transaction: Transaction, site: int, gas: str, measured_ms: int, now_ms: int
    ) -> None:
        if active := self._active.get(_episode(site, "gas", gas, 0)):
            self._touch(transaction, site, active, measured_ms, now_ms)

    @staticmethod
    def _touch(transaction: Transaction, site: int, active: _Active, measured_ms: int, now_ms: int) -> None:
        if measured_ms > active.last_seen_ms and now_ms - active.touched_ms >= _TOUCH_MS:
            active.last_seen_ms, active.touched_ms = measured_ms, now_ms
            transaction.connection.execute(
                update(alarms).where(alarms.c.id == active.id), {"last_seen_ms": measured_ms}
            )
            transaction.announce(site, Kind.ALARMS, now_ms)


def _episode(site: int, kind: str, gas: str | None, device: int) -> tuple[int, str, str | None, int]:
    """A gas alarm is the site's, whichever drone meets the gas."""
    return site, kind, gas, 0 if kind == "gas" else device
