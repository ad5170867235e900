"""Applies the rules to what was just stored, and to what has gone quiet, inside the writer's transaction."""

from dataclasses import dataclass

import numpy as np

from downwind.alarms import rules
from downwind.alarms.board import Board
from downwind.arrays import Mask, Records, best_of, split_by, starts_of
from downwind.clock import MINUTE_MS
from downwind.devices import states as device_states
from downwind.devices.states import NEVER_MS, UNKNOWN_INTERVAL
from downwind.directory import Directory
from downwind.readings import track
from downwind.readings.levels import gas_levels
from downwind.readings.recent import Recent
from downwind.sites.site import Site
from downwind.storage.ledger import Kind, Transaction
from downwind_models.gas.gases import GAS_IDS
from downwind_models.gas.grades import Grade

# A terminal's first reading waits at least this long for a second, even if it was measured long ago.
_SECOND_READING_MS = 2000


@dataclass
class Watch:
    transaction: Transaction
    board: Board
    directory: Directory
    states: Records
    recent: Recent
    now_ms: int

    def new_readings(self, site: Site, rows: Records, faulty: Mask) -> None:
        """`rows` are of the track, by device and time, and already stored."""
        self.recent.add(rows)
        if rows["status"].any():
            self._report(site, rules.sensor_findings(rows, faulty))
        self._gas(site, rows.compress(rows["grade"] >= Grade.LIGHT))

    def first_readings(self, site: Site, devices: np.ndarray, time_ms: np.ndarray) -> None:
        """Judge again the first readings of devices whose pace has only now become known."""
        for device, at_ms in zip(devices.tolist(), time_ms.tolist(), strict=True):
            rows = self._track(site, np.array([device]), at_ms, at_ms + 1)
            self._gas(site, rows.compress(rows["grade"] >= Grade.LIGHT))

    def quiet(self, site: Site, awake_ms: int) -> np.ndarray:
        """Raise what only time shows. `awake_ms` is since when we could hear. Answers the devices changed."""
        states, settings = self.states, site.settings.alarms
        here = (self.directory.specs["site"] == site.number) & (states["latest_ms"] > NEVER_MS)

        span_ms = round(settings.light_mean_s * 1000)
        lone = (
            here
            & (states["interval_ms"] == UNKNOWN_INTERVAL)
            & (self.now_ms - states["latest_ms"] >= span_ms)
        )
        lone &= self.now_ms - np.maximum(states["heard_ms"], awake_ms) >= _SECOND_READING_MS
        states["interval_ms"][lone] = span_ms
        self.first_readings(site, np.flatnonzero(lone), states["latest_ms"][lone])

        silent = here & (states["landed"] == 0) & (states["missed"] == 0)
        silent &= device_states.quiet_too_long(states, settings.silent_s, self.now_ms, awake_ms)
        states["missed"][silent] = 1
        if silent.any():
            self.transaction.announce(site.number, Kind.DEVICES, self.now_ms)
            self._report(site, self._silences(site, np.flatnonzero(silent)))
        return np.flatnonzero(lone | silent)

    def _gas(self, site: Site, hazards: Records) -> None:
        if not len(hazards):
            return
        levels = gas_levels(site.limits, hazards)
        worst = levels.max(axis=0)
        above = self.board.gas_grades(site.number)
        for gas in np.flatnonzero(worst >= Grade.LIGHT).tolist():
            if worst[gas] == Grade.SEVERE > above[gas] and site.settings.alarms.severe_readings == 1:
                row = int(np.argmin(np.where(levels[:, gas] == Grade.SEVERE, hazards["time_ms"], np.inf)))
                self._report(site, [rules.gas_finding(site, hazards[row : row + 1], gas, Grade.SEVERE)])
                above[gas] = Grade.SEVERE
            seen_ms = int(hazards["time_ms"][levels[:, gas] >= Grade.LIGHT].max())
            self.board.still_there(self.transaction, site.number, GAS_IDS[gas], seen_ms, self.now_ms)

        doubtful = hazards.compress((levels > above).any(axis=1))
        if not len(doubtful):
            return
        # A late reading can complete a run whose end is already stored, so look ahead as well as back.
        devices = np.unique(doubtful["device"])
        reach_ms = rules.lookback_ms(site, self.states["interval_ms"][devices])
        times = np.sort(doubtful["time_ms"])
        for burst in np.split(times, np.flatnonzero(np.diff(times) > max(2 * reach_ms, 3_600_000)) + 1):
            rows = self._track(site, devices, int(burst[0]) - reach_ms, int(burst[-1]) + reach_ms)
            from_ms = np.full(len(self.states), np.iinfo(np.int64).max)
            np.minimum.at(from_ms, doubtful["device"], np.maximum(doubtful["time_ms"], burst[0]))
            judged = rows["time_ms"] >= from_ms[rows["device"]]
            above = self.board.gas_grades(site.number)
            self._report(site, rules.gas_findings(site, rows, judged, self._pace_ms(rows["device"]), above))

    def _pace_ms(self, devices: np.ndarray) -> np.ndarray:
        """A fixed station that has yet to send a second reading is taken to report seldom."""
        interval_ms = self.states["interval_ms"][devices]
        station = ~np.isnan(self.directory.specs["position"][devices, 0])
        return np.where(station & (interval_ms == UNKNOWN_INTERVAL), 3_600_000, interval_ms)

    def _silences(self, site: Site, devices: np.ndarray) -> list[rules.Finding]:
        findings = []
        latest_ms = self.states["latest_ms"][devices]
        for minute, together in split_by(latest_ms // MINUTE_MS, devices):
            rows = self._track(site, together, minute * MINUTE_MS, (minute + 1) * MINUTE_MS)
            for row in best_of(starts_of(rows["device"]), rows["time_ms"]).tolist():
                device = int(rows["device"][row])
                terminal = self.directory.terminals[self.directory.device_ids[device]]
                if terminal.token_hash:  # a terminal that was revoked is meant to be silent
                    quiet_s = (self.now_ms - self.states["heard_ms"][device]) // 1000
                    reason = f"Nothing from {terminal.id} for {quiet_s} s, and it has not landed"
                    findings.append(rules.Finding("silent", Grade.UNKNOWN, None, reason, rows[row : row + 1]))
        return findings

    def _track(self, site: Site, devices: np.ndarray, from_ms: int, to_ms: int) -> Records:
        rows = self.recent.of_devices(devices, from_ms, to_ms)
        if rows is None:
            rows = track.of_devices(self.transaction.connection, site.number, devices, from_ms, to_ms)
        return rows

    def _report(self, site: Site, findings: list[rules.Finding]) -> None:
        for finding in findings:
            heard_ms = int(self.states["heard_ms"][finding.reading["device"][0]])
            received_ms = heard_ms if finding.kind == "silent" else self.now_ms
            self.board.report(self.transaction, site.number, finding, received_ms, self.now_ms)
