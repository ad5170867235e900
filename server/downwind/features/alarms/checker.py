"""Applies the alarm rules to new readings and to silent terminals, inside the writer's transaction."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from downwind.base.arrays import Mask, Records, best_of, split_by, starts_of
from downwind.base.clock import AHEAD_MS, DAWN_MS, DUSK_MS, MINUTE_MS
from downwind.base.database.ledger import Kind, Transaction
from downwind.features.alarms import missing_gases, rules, sightings, withdrawn
from downwind.features.alarms.active import ActiveAlarms
from downwind.features.alarms.episode import BatchContext
from downwind.features.alarms.gas_alarms import GasAlarms
from downwind.features.alarms.sightings import Sighting
from downwind.registry.devices import Terminal
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store import device_states, track
from downwind.store.device_states import NEVER_MS, UNKNOWN_INTERVAL
from downwind.store.levels import gas_levels
from downwind.store.recent import Recent
from downwind_models.gas.grades import Grade
from downwind_models.gas.quality.fix import distance_m
from downwind_models.gas.quality.flags import Flag, has
from downwind_models.messages import tr

# A terminal's first reading waits at least this long for a second, even if it was measured long ago.
_SECOND_READING_MS = 2000
# Gas or a fault that returns after this long sounds again. A change of batteries takes less time.
_QUIET_S = 1800
# A terminal that has stayed within this distance for this long is treated as a fixed monitor.
_STILL_M, _STILL_MS = 20, MINUTE_MS
# A backlog is from a terminal's old site if it lies this near to a fix from there, which is at most this old.
_SAME_SITE_M, _BACKLOG_MS = 2000, 60 * MINUTE_MS


@dataclass
class AlarmChecker:
    transaction: Transaction
    active: ActiveAlarms
    directory: Directory
    states: Records
    recent: Recent
    now_ms: int

    def check_readings(self, site: Site, rows: Records, faulty: Mask) -> None:
        """`rows` are rows of the track that have just been stored, sorted by device and time."""
        self.recent.add(rows)
        self._check_gas(site, rows.compress(rows["grade"] >= Grade.LIGHT))
        if rows["status"].any():
            self._report_faults(site, rules.sensor_triggers(site, rows, faulty))
        live = rows["arrived_ms"] > DAWN_MS
        sent = rows.compress(live)
        self._report_faults(site, missing_gases.triggers(site, self.states, sent))
        self._check_retired(site, sent)
        self._check_moved(site, sent)
        # An import has no later transaction in which to make the deferred writes.
        self.active.write_deferred(self.transaction, self.now_ms, at_once=not live.all())

    def recheck_first_readings(self, site: Site, devices: np.ndarray, time_ms: np.ndarray) -> None:
        """Whether one reading alarms depends on its device's interval, which has only now become known."""
        for device, at_ms in zip(devices.tolist(), time_ms.tolist(), strict=True):
            rows = self._track(site, np.array([device]), at_ms, at_ms + 1)
            self._check_gas(site, rows.compress(rows["grade"] >= Grade.LIGHT))

    def check_timeouts(self, site: Site, listening_since_ms: int) -> np.ndarray:
        """Raises alarms for silences, and for first readings that no second one has followed.

        No silence is counted before `listening_since_ms`. Returns the devices whose states have changed.
        """
        states, settings = self.states, site.settings.alarms
        here = (self.directory.specs["site"] == site.number) & (states["latest_ms"] > NEVER_MS)

        # After the server's clock has gone back, waits restart now, and not when the clock has caught up.
        ahead = here & (states["heard_ms"] > self.now_ms)
        states["heard_ms"][ahead] = self.now_ms

        span_ms = round(settings.light_mean_s * 1000)
        heard_ms = np.where(states["heard_ms"] > NEVER_MS, states["heard_ms"], states["latest_ms"])
        sent_once = (
            here
            & (states["interval_ms"] == UNKNOWN_INTERVAL)
            & (self.now_ms - np.minimum(states["latest_ms"], heard_ms) >= span_ms)
        )
        sent_once &= self.now_ms - np.maximum(states["heard_ms"], listening_since_ms) >= _SECOND_READING_MS
        states["interval_ms"][sent_once] = span_ms
        self.recheck_first_readings(site, np.flatnonzero(sent_once), states["latest_ms"][sent_once])

        silent = here & (states["landed"] == 0) & (states["missed"] == 0)
        silent &= (self.directory.specs["retired_ms"] == DUSK_MS) & (site.retired_ms is None)
        silent &= device_states.quiet_too_long(states, settings.silent_s, self.now_ms, listening_since_ms)
        states["missed"][silent] = 1
        if silent.any():
            self.transaction.announce(site.number, Kind.DEVICES, self.now_ms)
            self._report_faults(site, self._silences(site, np.flatnonzero(silent)))
        self.active.write_deferred(self.transaction, self.now_ms)
        return np.flatnonzero(sent_once | silent | ahead)

    def check_again(self, site: Site, hazards: Records, gas: int) -> None:
        """Applies one gas's rules to stored hazards whose alarm no longer counts."""
        self._check_gas(site, hazards, only=gas)
        self.active.write_deferred(self.transaction, self.now_ms, at_once=True)

    def _check_gas(self, site: Site, hazards: Records, only: int | None = None) -> None:
        if not len(hazards):
            return
        levels, context = gas_levels(site.limits, hazards), self._context(site, hazards)
        intensity = site.gas_list.intensity(hazards["ppm"].astype(float))
        of_gas, candidates = {}, {}
        for gas, seen in sightings.of(hazards, site.gas_list, levels, intensity).items():
            if only not in (None, gas):
                continue
            of_gas[gas] = GasAlarms(self.transaction, self.active, site, gas, context)
            if found := of_gas[gas].absorb(seen):
                candidates[gas] = found
        of_all_gases = [each for found in candidates.values() for each in found]
        for rows, judged in self._track_around(site, of_all_gases):
            interval_ms = self._interval_ms(rows["device"])
            for gas, raising in rules.raising(site, rows, judged, interval_ms, list(candidates)).items():
                of_gas[gas].raise_for(raising, candidates[gas])

    def _check_retired(self, site: Site, rows: Records) -> None:
        rows = rows.compress(rows["arrived_ms"] >= self.directory.specs["retired_ms"][rows["device"]])
        for device, own in split_by(rows["device"], rows):
            self._report_faults(site, [withdrawn.retired_but_sending(self.directory.numbered(device), own)])

    def _check_moved(self, site: Site, rows: Records) -> None:
        """Warns a terminal's new site of gas that is stored at its old one, if its clock may be behind."""
        moved = self.directory.specs["site"][rows["device"]] != site.number
        hazards = rows.compress(moved & (rows["grade"] >= Grade.LIGHT))
        for device, own in split_by(hazards["device"], hazards):
            terminal, latest_ms = self.directory.numbered(device), int(self.states["latest_ms"][device])
            is_punctual = latest_ms >= terminal.at_site_since_ms and abs(self.now_ms - latest_ms) <= AHEAD_MS
            if not is_punctual and not self._is_where_it_was(site, terminal, own):
                new_site = self.directory.sites[terminal.site_number]
                self._report_faults(new_site, [withdrawn.hazard_dated_before_move(own)])

    def _is_where_it_was(self, site: Site, terminal: Terminal, hazards: Records) -> bool:
        """Whether the hazards lie near the last fix that the terminal sent before it left the site."""
        if has(hazards, Flag.NO_FIX | Flag.WITHDRAWN).any():
            return False
        first_ms = int(hazards["time_ms"].min())
        rows = self._track(
            site, np.array([terminal.number]), first_ms - _BACKLOG_MS, terminal.at_site_since_ms
        )
        # The move is dated up to a second before it was made.
        before = rows.compress(
            (rows["arrived_ms"] < terminal.at_site_since_ms + 1000) & ~has(rows, Flag.NO_FIX)
        )
        if not len(before):
            return False
        lat, lon = track.position(before[-1:])
        return bool((distance_m(*track.position(hazards), lat, lon) <= _SAME_SITE_M).all())

    def _track_around(self, site: Site, candidates: list[Sighting]) -> Iterator[tuple[Records, Mask]]:
        """The parts of the track that the rules need, each with a mask of the rows to judge.

        A late reading can complete a run whose end is already stored, so a part extends both ways.
        """
        if not candidates:
            return
        first_ms, last_ms, device = np.array([each[:3] for each in candidates]).T
        devices = np.unique(device)
        reach_ms = rules.lookback_ms(site, self.states["interval_ms"][devices])
        times = np.sort(np.append(first_ms, last_ms))
        for burst in np.split(times, np.flatnonzero(np.diff(times) > max(2 * reach_ms, 3_600_000)) + 1):
            rows = self._track(site, devices, int(burst[0]) - reach_ms, int(burst[-1]) + reach_ms)
            from_ms = np.full(len(self.states), np.iinfo(np.int64).max)
            np.minimum.at(from_ms, device, np.maximum(first_ms, burst[0]))
            yield rows, rows["time_ms"] >= from_ms[rows["device"]]

    def _context(self, site: Site, hazards: Records) -> BatchContext:
        quiet_ms = device_states.allowed_silence_ms(self.states, _QUIET_S)
        return BatchContext(
            self.now_ms, quiet_ms.item, self._is_fixed.item, cache(partial(self._stands_still, site, hazards))
        )

    @property
    def _is_fixed(self) -> Mask:
        """For each device, whether its settings give it a position."""
        return np.asarray(~np.isnan(self.directory.specs["position"][:, 0]))

    def _stands_still(self, site: Site, hazards: Records, device: int) -> bool:
        """A monitor may send its own position, and have none in its settings."""
        time_ms = int(hazards["time_ms"][hazards["device"] == device].max())
        span_ms = int(np.clip(3 * self.states["interval_ms"][device], 2 * _STILL_MS, 60 * MINUTE_MS))
        rows = self._track(site, np.array([device]), time_ms - span_ms, time_ms + 1)
        rows = rows.compress(~has(rows, Flag.NO_FIX))
        if not len(rows) or np.ptp(rows["time_ms"]) < _STILL_MS:
            return False
        lat, lon = track.position(rows)
        return bool((distance_m(lat, lon, lat[-1], lon[-1]) <= _STILL_M).all())

    def _interval_ms(self, devices: np.ndarray) -> np.ndarray:
        """A fixed monitor that has yet to send a second reading is taken to report seldom."""
        interval_ms = self.states["interval_ms"][devices]
        return np.where(self._is_fixed[devices] & (interval_ms == UNKNOWN_INTERVAL), 3_600_000, interval_ms)

    def _silences(self, site: Site, devices: np.ndarray) -> list[rules.Trigger]:
        triggers = []
        latest_ms = self.states["latest_ms"][devices]
        for minute, together in split_by(latest_ms // MINUTE_MS, devices):
            rows = self._track(site, together, minute * MINUTE_MS, (minute + 1) * MINUTE_MS)
            for row in best_of(starts_of(rows["device"]), rows["time_ms"]).tolist():
                device = int(rows["device"][row])
                terminal = self.directory.numbered(device)
                if terminal.token_hash:  # a terminal that was revoked is meant to be silent
                    quiet_s = (self.now_ms - self.states["heard_ms"][device]) // 1000
                    reason = tr(
                        "Nothing from {device} for {seconds} s, and it has not landed",
                        device=terminal.id,
                        seconds=quiet_s,
                    )
                    triggers.append(rules.Trigger("silent", Grade.UNKNOWN, None, reason, rows[row : row + 1]))
        return triggers

    def _track(self, site: Site, devices: np.ndarray, from_ms: int, to_ms: int) -> Records:
        rows = self.recent.of_devices(devices, from_ms, to_ms)
        if rows is None:
            return track.of_devices(self.transaction.connection, site, devices, from_ms, to_ms)
        return rows.compress(self.directory.sites_at(rows["device"], rows["time_ms"]) == site.number)

    def _report_faults(self, site: Site, triggers: list[rules.Trigger]) -> None:
        for trigger in triggers:
            device = trigger.reading["device"][0]
            heard_ms = int(self.states["heard_ms"][device])
            received_ms = heard_ms if trigger.kind == "silent" else self.now_ms
            quiet_ms = int(device_states.allowed_silence_ms(self.states[device], _QUIET_S))
            self.active.report_fault(
                self.transaction, site.number, trigger, received_ms, self.now_ms, quiet_ms
            )
