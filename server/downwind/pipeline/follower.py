"""Judges new readings among their neighbours.

Most readings follow on from their device's last, and for those a few remembered rows are enough. For any
other the neighbours are read from the database. Either way the verdict is the one that judging all at once
would give.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from downwind.base.arrays import Mask, Records, ends_of, joined, starts_of
from downwind.base.clock import MINUTE_MS
from downwind.pipeline.takeoffs import Takeoffs
from downwind.registry.sites import Site
from downwind.store import neighbours
from downwind.store.device_states import NEVER_MS
from downwind.store.rows import judging_order
from downwind_models.gas.grades import Status
from downwind_models.gas.quality import context, fix, judge
from downwind_models.gas.quality.flags import Flag, has
from downwind_models.gas.quality.readings import RUN_GAP_MS, follows
from downwind_models.gas.quality.sensors import Fleet


class Followed(NamedTuple):
    """New rows can change the verdicts of stored ones. Those are either at hand, or must be read."""

    findings: Records  # for each new row
    failing: Mask  # by new row and gas: the third fault in a row
    together: Records  # the new rows among their neighbours, by device and time
    at_hand: Records  # stored rows whose verdicts change, and which are in memory
    their_findings: Records
    to_read: list[neighbours.Stretch]  # where other such rows lie


class Follower:
    def __init__(self) -> None:
        # By site, layout and device number, the bytes of the rows that stand for all its stored ones there.
        self._tails: defaultdict[tuple[int, np.dtype[Any]], dict[int, bytes]] = defaultdict(dict)
        self.takeoffs = Takeoffs()

    def forget(self, site: int, first_minute: int, last_minute: int) -> None:
        """Readings in those minutes have been stored, changed or removed behind the follower's back."""
        self.takeoffs.forget(site, last_minute)
        for (own_site, dtype), tails in self._tails.items():
            if own_site != site:
                continue
            rows = self._recalled(site, dtype, list(tails))
            starts = starts_of(rows["device"])
            first, last = rows.take(starts), rows.take(ends_of(starts, len(rows)) - 1)
            touched = first["time_ms"] // MINUTE_MS <= last_minute
            for device in first["device"][touched & (last["time_ms"] // MINUTE_MS >= first_minute)].tolist():
                del tails[device]

    def forget_device(self, site: int, device: int) -> None:
        """The heights of its remembered rows have been worked out again."""
        for (own_site, _), tails in self._tails.items():
            if own_site == site:
                tails.pop(device, None)

    def follow(
        self, connection: Connection, site: Site, fleet: Fleet, newest_ms: np.ndarray, rows: Records
    ) -> Followed:
        """`rows` are by device and time, and not yet stored. `newest_ms` is by device, of what is stored."""
        starts = starts_of(rows["device"])
        devices = rows["device"][starts]
        known = self._recalled(site.number, rows.dtype, devices.tolist())
        remembered_ms = np.full(len(newest_ms), NEVER_MS)
        remembered_ms[known["device"]] = known["time_ms"]
        look_up = np.zeros(len(newest_ms), bool)
        look_up[devices] = (remembered_ms != newest_ms)[devices] | (
            rows["time_ms"][starts] < newest_ms[devices]
        )

        together, order = _merged(known, rows)
        look_up[together["device"][fix.impossible_steps(together)]] = True
        look_up &= newest_ms > NEVER_MS
        if look_up.any():
            own = rows.compress(look_up[rows["device"]])
            stored = [
                neighbours.within(connection, site, neighbours.stretches_of(own)),
                neighbours.around(connection, site, own, newest_ms),
            ]
            known = joined([known.compress(~look_up[known["device"]]), *stored], rows.dtype)
            together, order = _merged(known, rows)

        findings, is_new = judge.among_neighbours(together, fleet, site.limits), order >= len(known)
        changed, unsure = np.zeros((2, len(together)), bool)
        if look_up.any() or findings["flags"][~is_new].any():
            old = together.compress(~is_new)
            before = judge.among_neighbours(old, fleet, site.limits)
            changed[~is_new] = judge.differ(before, findings.compress(~is_new))
            # A verdict may rest on rows that are no longer remembered.
            unsure[~is_new] = before["flags"] != old["flags"] & int(judge.BY_NEIGHBOURS)
            unsure |= has(findings, Flag.FROZEN) | _shares_its_time(together)
            look_up[together["device"][changed & unsure]] = True
        to_read = changed & look_up[together["device"]]
        at_hand = changed & ~to_read
        together["flags"] |= findings["flags"]

        of_new = np.argsort(order)[len(known) :]
        return Followed(
            findings.take(of_new),
            _failing(together)[of_new],
            together,
            together.compress(at_hand),
            findings.compress(at_hand),
            neighbours.stretches_of(together.compress(to_read)) if to_read.any() else [],
        )

    def _recalled(self, site: int, dtype: np.dtype[Any], devices: list[int]) -> Records:
        tails = self._tails[site, dtype]
        return np.frombuffer(b"".join([tails.get(device, b"") for device in devices]), dtype)

    def remember(self, together: Records, site: Site, newest_ms: np.ndarray) -> None:
        """Call it with the result of each `follow`, and with the same `newest_ms`."""
        kept, tails = (
            together.compress(context.still_needed(together, site.gas_list)),
            self._tails[site.number, together.dtype],
        )
        starts = starts_of(kept["device"])
        ends, data = ends_of(starts, len(kept)), kept.tobytes()
        devices = kept["device"][starts]
        reaches_end = kept["time_ms"][ends - 1] >= newest_ms[devices]
        spans = np.column_stack([devices, starts * kept.itemsize, ends * kept.itemsize])
        tails.update({device: data[start:end] for device, start, end in spans[reaches_end].tolist()})
        for device in devices[~reaches_end].tolist():
            tails.pop(device, None)


def _merged(known: Records, new: Records) -> tuple[Records, np.ndarray]:
    """All rows in the judge's order, and the index that each had in `known` followed by `new`."""
    both = joined([known, new], new.dtype)
    order = judging_order(both)
    return both.take(order), order


def _shares_its_time(rows: Records) -> Mask:
    """The track knows a reading only by its device and time, so all of one time are replaced together."""
    same = follows(rows, 0)
    return same | np.roll(same, -1)


def _failing(rows: Records) -> Mask:
    failing: Mask = rows["status"] == Status.FAULT.value
    if failing.any():
        own = ~has(rows, Flag.WIND_ONLY)
        goes_on = follows(rows.compress(own), RUN_GAP_MS)[:, None]
        for _ in range(2):
            failing[own] &= np.roll(failing[own], 1, axis=0) & goes_on
    return failing
