"""What only a run of a device's readings shows: a clipped plateau, a frozen or failing sensor, its pace."""

from typing import NamedTuple

import numpy as np

from downwind.arrays import Mask, Records, ends_of, starts_of
from downwind.devices.states import NEVER_MS, UNKNOWN_INTERVAL
from downwind_models.gas.gases import GAS_IDS
from downwind_models.gas.grades import Status
from downwind_models.gas.limits import LimitSet
from downwind_models.gas.quality.plateau import PLATEAU_READINGS, possibly_clipped

FROZEN_MS = 300_000
# A gap counts for no more than this towards FROZEN_MS, so that it takes at least twenty repeats.
FROZEN_STEP_MS = 15_000

_KEPT = max(PLATEAU_READINGS - 1, 3)
_GASES = len(GAS_IDS)


class Findings(NamedTuple):
    """By row and gas, but for `interval_ms`, which is by device."""

    clipped: Mask
    frozen: Mask
    failing: Mask
    interval_ms: np.ndarray


class Memory:
    """Each device's last few readings, by device number."""

    def __init__(self) -> None:
        self.time_ms: np.ndarray = np.zeros((0, _KEPT), np.int64)
        self._ppm: np.ndarray = np.zeros((0, _KEPT, _GASES), np.float32)
        self._faulty = np.zeros((0, _KEPT, _GASES), bool)
        self._unchanged_ms = np.zeros((0, _GASES), np.int64)

    def grow(self, size: int) -> None:
        more = size - len(self.time_ms)
        if more > 0:
            self.time_ms, self._ppm, self._faulty, self._unchanged_ms = (
                np.concatenate([old, np.zeros((more, *old.shape[1:]), old.dtype)])
                for old in (self.time_ms, self._ppm, self._faulty, self._unchanged_ms)
            )
            self.forget(np.arange(size - more, size))

    def forget(self, devices: np.ndarray) -> None:
        self.time_ms[devices] = NEVER_MS
        self._ppm[devices] = np.nan
        self._faulty[devices] = False
        self._unchanged_ms[devices] = 0

    def forget_later_than(self, rows: Records) -> None:
        """So that these rows may be taken in, though they go back in time."""
        self.forget(np.unique(rows["device"][rows["time_ms"] < self.time_ms[rows["device"], -1]]))

    def advance(self, rows: Records, raw_ppm: np.ndarray, limits: LimitSet) -> Findings:
        """Take in rows that are by device and time, and none earlier than its device's last."""
        starts = starts_of(rows["device"])
        devices = rows["device"][starts]
        sizes = ends_of(starts, len(rows)) - starts

        # Each device's remembered rows go before its new ones, so that one pass serves all devices.
        shifts = _KEPT * np.arange(len(devices))
        old = (starts + shifts)[:, None] + np.arange(_KEPT)
        new = np.arange(len(rows)) + np.repeat(shifts + _KEPT, sizes)
        kept = old + sizes[:, None]

        def woven(remembered: np.ndarray, fresh: np.ndarray) -> np.ndarray:
            whole = np.empty((len(rows) + old.size, *fresh.shape[1:]), remembered.dtype)
            whole[old], whole[new] = remembered[devices], fresh
            remembered[devices] = whole[kept]
            return whole

        time_ms = woven(self.time_ms, rows["time_ms"])
        ppm = woven(self._ppm, raw_ppm)
        faulty = woven(self._faulty, rows["status"] == Status.FAULT)

        repeats = (ppm[new] == ppm[new - 1]) & (ppm[new] != 0) & (rows["status"] == Status.OK)
        unchanged_ms = np.zeros(repeats.shape, np.int64)
        if repeats.any():
            steps = np.minimum(time_ms[new] - time_ms[new - 1], FROZEN_STEP_MS)[:, None] * repeats
            steps[starts] += self._unchanged_ms[devices] * repeats[starts]
            total = steps.cumsum(axis=0)
            restarts = ~repeats
            restarts[starts] = True
            unchanged_ms = total - np.maximum.accumulate(np.where(restarts, total - steps, 0))
        self._unchanged_ms[devices] = unchanged_ms[starts + sizes - 1]

        # The shorter of the last two gaps, so that the pause between two flights is not taken for the pace.
        last = self.time_ms[devices, -3:]
        gaps = np.where(last[:, :-1] > NEVER_MS, np.diff(last), np.iinfo(np.int64).max).min(axis=1)
        return Findings(
            clipped=possibly_clipped(limits, ppm, np.repeat(devices, sizes + _KEPT))[new],
            frozen=unchanged_ms >= FROZEN_MS,
            failing=faulty[new] & faulty[new - 1] & faulty[new - 2],
            interval_ms=np.where(last[:, -2] > NEVER_MS, gaps, UNKNOWN_INTERVAL),
        )
