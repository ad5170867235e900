"""Which readings of a batch are new.

A reading is identified by its device, its time as sent and a hash of its values. If it has no time, its
device, `seq` and hash identify it for ten minutes. If it has no `seq` either, it is always new. Where there
is doubt, both readings are kept.

Readings that the key of the table `readings` cannot find again get a row in `aliases`: those that were placed
at their arrival, and those that were dropped as another transport's copy (a twin) of a stored one.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, select

from downwind.base.arrays import Ints, Mask, Records
from downwind.base.clock import MINUTE_MS
from downwind.base.database import bulk
from downwind.base.database.ranges import any_of
from downwind.base.database.schema import SIDE_COLUMNS, aliases, readings
from downwind.registry.sites import Site
from downwind.store.device_states import ALIASED
from downwind.store.rows import from_records, has_gas, is_live
from downwind.store.twins import are_twins
from downwind_models.gas.gas_list import PAPER_GASES, GasList
from downwind_models.gas.quality import waiting
from downwind_models.gas.quality.clock import AT_ARRIVAL
from downwind_models.gas.quality.flags import Flag, has

SEQ_WINDOW_MS = 10 * MINUTE_MS

_KEYS_A_QUERY = 500
# This is above any terminal's rate. With a stuck clock, comparing all pairs of a second would take gigabytes.
_TWINS_A_SECOND = 50
_U = np.uint64

Grading = Callable[[Records], Records]


def stamp(rows: Records, gases: GasList, rng: np.random.Generator) -> None:
    """Fill `paper_hash`, `identity` and `digest` from the values as sent."""
    paper = len(PAPER_GASES)
    codes = rows["unit"][:, :paper] @ 4 ** np.arange(paper) + (
        rows["hashed_status"][:, :paper] @ 8 ** np.arange(paper) << 12
    )
    sides = (rows["hashed_height_m" if name == "height_m" else name] for name in SIDE_COLUMNS)
    sent = np.column_stack([rows["sent_ms"], *sides, rows["value"][:, :paper], codes, has(rows, Flag.LANDED)])
    rows["paper_hash"] = _mixed(sent, np.arange(1, sent.shape[1] + 1)).sum(axis=1)
    rows["identity"] = rows["digest"] = identity_of(rows, gases)

    clockless = _clockless(rows)
    if clockless.any():
        # The digests rise, so that readings which arrive together keep their order.
        rows["digest"][clockless] = np.sort(rng.integers(2**63, size=np.count_nonzero(clockless)))


def identity_of(rows: Records, gases: GasList, counted: Mask | bool = True) -> np.ndarray:
    """The identity that the rows have, or would have with only the `counted` ones of their further gases.

    A gas beyond the paper's adds a term that depends on its id, and only where it is present. So an identity
    does not depend on the list, and that of a reading with only the paper's gases never changes.
    """
    total, paper = rows["paper_hash"], len(PAPER_GASES)
    if len(gases) > paper:
        salts = np.array([zlib.crc32(gas.encode()) for gas in gases.ids[paper:]]) << 8
        salts = salts + rows["unit"][:, paper:] * 8 + rows["sent_status"][:, paper:]
        terms = _mixed(rows["value"][:, paper:], salts) * (has_gas(rows)[:, paper:] & counted)
        total = total + terms.sum(axis=1)
    return np.asarray(total >> _U(1)).astype(np.int64)


class Novelty(NamedTuple):
    """Each field has a value for each row."""

    new: Mask
    aliased: Mask  # it has been given a row in `aliases`
    repeat_ms: np.ndarray  # how long ago a reading with no time came before, if it may have waited since
    behind: Ints  # the digest of the stored, imported reading that it is a copy of, or -1


def find_new(
    connection: Connection, site: Site, rows: Records, states: Records, grade: Grading, *, retry: bool
) -> Novelty:
    """`states` holds each row's device's state. `grade` is needed only to compare copies by two transports.

    Rows are of one site, by device and time. Most are later than all that their device has sent, and need
    no query. After a commit whose outcome is not known, `retry` looks every row up.
    """
    timed = ~has(rows, AT_ARRIVAL)
    identifiable = ~(_clockless(rows) & np.isnan(rows["seq"]))
    new = _first_in_batch(rows) | ~identifiable
    remembered = identifiable | has(rows, Flag.NO_CLOCK)
    by_alias = new & remembered & (~timed | (states["ways"] & ALIASED != 0))
    since_ms = np.full(len(rows), np.nan)
    if by_alias.any():
        since_ms[by_alias] = _since_alias_ms(connection, rows.compress(by_alias))
        new &= ~(identifiable & (since_ms <= np.where(_clockless(rows), SEQ_WINDOW_MS, np.inf)))
    repeated = has(rows, Flag.NO_CLOCK) & (since_ms > waiting.SILENCE_MS)
    remembered &= (
        identifiable | ~repeated | waiting.repeat_counts_as_fresh(rows["received_ms"], states["resumed_ms"])
    )

    transports = np.zeros(rows["device"].max() + 1, np.int64)
    for transport in np.unique(rows["way"]).tolist():
        transports[rows["device"][rows["way"] == transport]] |= 1 << transport
    by_several = timed & (
        (transports[rows["device"]] | states["ways"]) & ~ALIASED != 1 << rows["way"].astype(np.int64)
    )
    newest_ms = np.where(by_several, states["newest_ms"] // 1000 * 1000 + 999, states["newest_ms"])
    doubtful = new & (retry | (rows["time_ms"] <= newest_ms))

    twin, behind = np.full((2, len(rows)), -1)
    if doubtful.any() or by_several.any():
        stored = stored_near(connection, site, rows.compress(doubtful))
        new &= ~(doubtful & _among(rows, stored))
        if (new & by_several).any():
            _find_twins(connection, site, rows, np.flatnonzero(new & by_several), stored, grade, twin)
        if len(imported := stored.compress(~is_live(stored))):
            originals = rows[["device", "digest"]].copy()
            originals["digest"] = np.where(twin >= 0, twin ^ rows["way"], rows["digest"])
            behind = np.where(_among(originals, imported), originals["digest"], -1)

    aliased = (twin >= 0) | (new & ~timed & remembered)
    if aliased.any():
        columns = {
            "identity": key_of(rows, "identity"),
            "device": rows["device"],
            "time_ms": rows["time_ms"],
            "twin": twin,
        }
        chosen = {name: values[aliased] for name, values in columns.items()}
        bulk.insert(connection, aliases, chosen, replace=True)
    return Novelty(new & (twin < 0), aliased, np.where(repeated, since_ms, 0).astype(np.int64), behind)


def forget_twins(connection: Connection, rows: Records) -> None:
    """Forget that these imported readings were dropped as twins, so that a mended file's may be."""
    keys = key_of(rows).tolist()
    for start in range(0, len(keys), _KEYS_A_QUERY):
        some = aliases.c.identity.in_(keys[start : start + _KEYS_A_QUERY])
        connection.execute(delete(aliases).where(some, aliases.c.twin >= 0))


def _mixed(values: np.ndarray, salts: np.ndarray) -> np.ndarray:
    """A hash of each value with its salt, by SplitMix64's mixer."""
    # Adding zero makes -0.0 zero, and NaN has many bit patterns.
    words = np.where(np.isnan(values), np.inf, values + 0.0).view(_U)
    words += salts.astype(_U) * _U(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> _U(shift)
        words *= _U(factor)
    return np.asarray(words ^ words >> _U(31))


def _clockless(rows: Records) -> Mask:
    """The rows that were sent with no time, or with a time of zero."""
    return np.asarray(~(rows["sent_ms"] > 0) & has(rows, AT_ARRIVAL))


def key_of(rows: Records, name: str = "digest") -> np.ndarray:
    """One number for each row, made of its device and the hash in the field `name`."""
    return np.asarray(rows[name] ^ (rows["device"].astype(np.int64) * 0x5851F42D4C957F2D))


def _first_in_batch(rows: Records) -> Mask:
    first = np.zeros(len(rows), bool)
    first[np.unique(key_of(rows, "identity"), return_index=True)[1]] = True
    return first


def _among(rows: Records, stored: Records) -> Mask:
    return np.isin(key_of(rows), key_of(stored))


def _since_alias_ms(connection: Connection, rows: Records) -> np.ndarray:
    """The time since each row's alias was stored, or NaN if it has none."""
    seen: dict[int, int] = {}
    keys = key_of(rows, "identity").tolist()
    for start in range(0, len(keys), _KEYS_A_QUERY):
        some = aliases.c.identity.in_(keys[start : start + _KEYS_A_QUERY])
        seen.update(connection.execute(select(aliases.c.identity, aliases.c.time_ms).where(some)).all())
    return np.asarray(rows["time_ms"] - np.array([seen.get(key, np.nan) for key in keys], float))


def stored_near(connection: Connection, site: Site, rows: Records) -> Records:
    """What the rows' devices have stored in the rows' seconds."""
    records: list[Any] = []
    seconds = np.unique(rows["time_ms"] // 1000)
    runs = np.split(seconds, np.flatnonzero(np.diff(seconds) > 3) + 1) if len(rows) else []
    devices = readings.c.device.in_(np.unique(rows["device"]).tolist())
    for start in range(0, len(runs), 100):
        periods = [
            (readings.c.site == site.number)
            & readings.c.time_ms.between(int(run[0]) * 1000, int(run[-1]) * 1000 + 999)
            for run in runs[start : start + 100]
        ]
        records += connection.execute(select(readings).where(any_of(periods), devices)).all()
    return from_records(records, site.gas_list)


def _find_twins(
    connection: Connection,
    site: Site,
    rows: Records,
    asked: np.ndarray,
    stored: Records,
    grade: Grading,
    twin: np.ndarray,
) -> None:
    """Set `twin` for each asked row that copies another. A reading has at most one twin a transport."""
    near = rows.take(asked)
    claimed = select(aliases.c.twin).where(
        aliases.c.device.in_(np.unique(near["device"]).tolist()),
        aliases.c.time_ms.between(int(near["time_ms"].min()) - 1000, int(near["time_ms"].max()) + 1000),
    )
    taken = set(connection.scalars(claimed))

    pool = np.concatenate([stored.compress(~has(stored, AT_ARRIVAL)), near])
    first_asked = len(pool) - len(near)
    by_second: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    pairs = []
    transports = pool["way"].tolist()
    for at, (device, second) in enumerate(
        zip(pool["device"].tolist(), (pool["time_ms"] // 1000).tolist(), strict=True)
    ):
        if at >= first_asked:
            pairs += [
                (at, other) for other in by_second[device, second] if transports[other] != transports[at]
            ]
        if len(by_second[device, second]) < _TWINS_A_SECOND:
            by_second[device, second].append(at)
    if not pairs:
        return
    copy, original = np.array(pairs).T
    ungraded = np.unique(np.append(copy, original[original >= first_asked]))
    pool.put(ungraded, grade(pool.take(ungraded)))
    for at, other in np.array(pairs)[are_twins(pool.take(copy), pool.take(original), site.gas_list)].tolist():
        claim = int(pool["digest"][other]) ^ transports[at]
        is_stored = other < first_asked or twin[asked[other - first_asked]] < 0
        if twin[asked[at - first_asked]] < 0 and claim not in taken and is_stored:
            twin[asked[at - first_asked]] = claim
            taken.add(claim)
