"""What becomes of alarms when an import is taken back.

An alarm that the remaining readings do not bear out in every part is closed, and those readings then pass
the rules afresh. Were it only mended, an acknowledgement of a false value could keep real gas silent.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Row, select, update

from downwind.base.arrays import Records, joined
from downwind.base.clock import AHEAD_MS
from downwind.base.database.alarm_tables import alarms
from downwind.base.database.ledger import Kind, Transaction
from downwind.features.alarms import handling, rules, sightings
from downwind.features.alarms.active import ActiveAlarms
from downwind.features.alarms.checker import AlarmChecker
from downwind.features.alarms.episode import Episode
from downwind.features.alarms.store import ACTIVE
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store import device_states, track
from downwind.store.levels import gas_levels
from downwind.store.recent import Recent
from downwind_models.gas.grades import Grade, Status


@dataclass(frozen=True)
class AlarmReview:
    """Readings of these `devices`, from `first_ms` to `last_ms`, have been deleted by `who` for `reason`."""

    transaction: Transaction
    directory: Directory
    site: Site
    devices: set[int]
    first_ms: int
    last_ms: int
    who: str
    reason: str
    now_ms: int

    def run(self) -> bool:
        """Returns whether any gas alarm was false."""
        standing = select(alarms).filter_by(site=self.site.number, taken_back=0)
        standing = standing.where(alarms.c.last_seen_ms >= self.first_ms, alarms.c.gas.is_not(None))
        left, any_false = [], False
        for alarm in self.transaction.connection.execute(standing.order_by(alarms.c.id)).all():
            if alarm.kind == "sensor" and self._has_lost_its_fault(alarm):
                self.close(alarm.id)
            elif alarm.kind == "gas" and (hazards := self._left_of_false(alarm)) is not None:
                self.close(alarm.id)
                self._doubt_places(alarm)
                any_false = True
                if alarm.state != "closed":
                    left.append((alarm, hazards))
        if left:
            self._raise_again(left)
        return any_false

    def close(self, alarm_id: int) -> None:
        """One that is closed already is marked too, so that it does not silence the mended file."""
        this = alarms.c.id == alarm_id
        self.transaction.connection.execute(update(alarms).where(this).values(taken_back=1))
        handling.close_all(self.transaction, self.who, self.reason, self.now_ms, this)
        self.transaction.announce(self.site.number, Kind.ALARMS, self.now_ms)

    def _may_be_gone(self, device: int | None, time_ms: int) -> bool:
        return device in self.devices and self.first_ms <= time_ms <= self.last_ms

    def _has_lost_its_fault(self, alarm: Row[Any]) -> bool:
        if not self._may_be_gone(alarm.device, alarm.measured_ms):
            return False
        if not rules.is_of_status(alarm.reason, self.directory.catalogue[alarm.gas].label):
            return False
        first_ms = min(alarm.measured_ms, alarm.first_measured_ms or alarm.measured_ms)
        return not any(
            str(trigger.reason) == str(alarm.reason)
            for rows in track.between(self.transaction.connection, self.site, first_ms, self._end_ms(alarm))
            for own in [rows.compress(rows["device"] == alarm.device)]
            for trigger in rules.sensor_triggers(self.site, own, own["status"] == Status.FAULT)
        )

    def _left_of_false(self, alarm: Row[Any]) -> Records | None:
        """Returns None if a gas alarm stands as it is, and otherwise the hazards that are left of it."""
        episode, site = Episode.stored(alarm), self.site
        if episode.devices.isdisjoint(self.devices) or episode.first_seen_ms > self.last_ms:
            return None
        gas, period = site.gas_list.column(alarm.gas), (episode.first_seen_ms, self._end_ms(alarm))
        found = []
        for rows in track.between(self.transaction.connection, site, *period, track.WITH_HAZARD):
            rows = rows.compress(
                (rows["grade"] >= Grade.LIGHT) & np.isin(rows["device"], list(episode.devices))
            )
            found.append(rows.compress(gas_levels(site.limits, rows)[:, gas] >= Grade.LIGHT))
        hazards = track.in_order(joined(found, track.dtype_of(site)))
        stands = self._has_its_readings(alarm, hazards, gas) and (
            alarm.state == "closed" or self._has_its_cover(episode, hazards, gas)
        )
        return None if stands else hazards

    def _has_its_readings(self, alarm: Row[Any], hazards: Records, gas: int) -> bool:
        """Those are its first, its worst, and the one that last made it sound."""
        for which in ("first_", "worst_", ""):
            device, time_ms, value = (
                getattr(alarm, which + name) for name in ("device", "measured_ms", "value_ppm")
            )
            if self._may_be_gone(device, time_ms):
                then = np.flatnonzero((hazards["device"] == device) & (hazards["time_ms"] == time_ms))
                if value not in [rules.value_of(hazards[at : at + 1], gas) for at in then]:
                    return False
        return True

    def _has_its_cover(self, episode: Episode, hazards: Records, gas: int) -> bool:
        if not len(hazards):
            return False
        ends_ms = np.array([episode.first_seen_ms, episode.last_at_grade_ms, episode.last_seen_ms])
        ends_ms = ends_ms[(ends_ms >= self.first_ms) & (ends_ms <= self.last_ms)]
        grades = hazards["grade"][:, None] * (np.arange(len(self.site.gas_list)) == gas)
        seen = sightings.of(hazards, self.site.gas_list, grades, hazards["ppm"]).get(gas, [])
        return bool(np.isin(ends_ms, hazards["time_ms"]).all()) and episode.places <= {
            each.place for each in seen
        }

    def _end_ms(self, alarm: Row[Any]) -> int:
        """The row of an alarm whose cause lasts may be some seconds out of date."""
        last_ms: int = alarm.last_seen_ms
        return 1 + (last_ms if alarm.state == "closed" else max(last_ms, self.now_ms + AHEAD_MS))

    def _doubt_places(self, alarm: Row[Any]) -> None:
        """The watch over places closes or keeps these alarms, once the site has a new estimate."""
        since = alarms.c.received_ms >= alarm.opened_ms
        theirs = update(alarms).filter_by(site=self.site.number, kind="place", gas=alarm.gas)
        self.transaction.connection.execute(theirs.where(ACTIVE, since).values(taken_back=1))

    def _raise_again(self, left: list[tuple[Row[Any], Records]]) -> None:
        connection, gases = self.transaction.connection, self.site.gas_list
        states = device_states.load(connection, len(self.directory.specs))
        recent = Recent(states["newest_ms"], len(gases))
        checker = AlarmChecker(
            self.transaction, ActiveAlarms(connection), self.directory, states, recent, self.now_ms
        )
        for alarm, hazards in left:
            checker.check_again(self.site, hazards, gases.column(alarm.gas))
