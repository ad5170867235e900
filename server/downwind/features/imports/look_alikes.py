"""Finds stored readings that a file holds too, although their identities differ."""

from collections import Counter

import numpy as np
import polars as pl
from sqlalchemy import Connection, select

from downwind.base.arrays import Ints, Records, device_time, split_by
from downwind.base.database.ranges import any_of
from downwind.base.database.schema import readings
from downwind.pipeline import batch as batches
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store.identity import stored_near
from downwind.store.rows import from_records, has_gas, laid_out
from downwind_models.files.readings import ReadingTable
from downwind_models.gas.quality.fix import distance_m
from downwind_models.gas.quality.judge import calibrate, height_of
from downwind_models.gas.quality.readings import raw_ppm

# A spreadsheet that saves an export again keeps at least this much of each value.
_DIGITS_KEPT = 1e-6
_SAMPLES = 40
# A logger and its terminal may round one measurement differently.
_SAME_SHARE, _SAME_PPM, _SAME_M = 0.01, 0.005, 15


def restore_identities(connection: Connection, directory: Directory, batch: batches.Batch) -> None:
    """Gives each prepared row of our own export the identity of the stored reading that it shows.

    An identity is a hash of what was sent, and an export shows what the judge made of it: in ppm, without
    its glitches, and at its arrival if its clock was wrong. A row that was edited since stays a new reading.
    """
    for number, indices in split_by(batch.rows["site"], np.arange(len(batch.rows))):
        site, rows = directory.sites[number], batch.rows.take(indices)
        stored = stored_near(connection, site, rows)
        own, other = _pairs(*(device_time(each["device"], each["time_ms"]) for each in (rows, stored)))
        lacking = has_gas(rows)[:, [gas not in site.gas_list for gas in batch.gas_list.ids]]
        shown, stored = laid_out(rows, batch.gas_list, site.gas_list).take(own), stored.take(other)
        ppm, same = raw_ppm(shown, site.gas_list), ~lacking[own].any(axis=1)
        as_sent = _agree(ppm, stored["ppm"]).all(axis=1)
        calibrate(stored, directory.fleet_of(site))
        same &= as_sent | _agree(ppm, stored["ppm"]).all(axis=1)
        same &= ((shown["sent_status"] == 0) | (stored["status"] != 0)).all(axis=1)
        for name in ("lat", "lon"):
            same &= _agree(shown[name], stored[name], share=0)
        same &= _agree(shown["height_m"], height_of(stored))
        for name in ("identity", "digest"):
            batch.rows[name][indices[own[same]]] = stored["digest"][same]


def stored_under(connection: Connection, site: Site, table: ReadingTable, devices: pl.Series) -> list[int]:
    """The other devices that already have much of the file, by a sample of it.

    `devices` has the number that each reading would be stored under, or 0 for a device that is new.
    """
    sample = np.unique(np.linspace(0, len(table.line) - 1, _SAMPLES).astype(np.int64))
    rows = laid_out(batches.from_table(table, sample).rows, table.gas_list, site.gas_list)
    seconds = rows["sent_ms"].astype(np.int64) // 1000
    periods = (
        (readings.c.site == site.number) & readings.c.time_ms.between(1000 * second, 1000 * second + 999)
        for second in np.unique(seconds).tolist()
    )
    stored = from_records(connection.execute(select(readings).where(any_of(periods))).all(), site.gas_list)
    own, other = _pairs(seconds, stored["time_ms"] // 1000)
    alike = _are_alike(rows.take(own), stored.take(other), site)
    own, device = own[alike], stored["device"][other[alike]]
    elsewhere = ~np.isin(own, own[device == devices.gather(sample).to_numpy()[own]])
    if 4 * len(np.unique(own[elsewhere])) < len(sample):
        return []
    return [number for number, _ in Counter(device[elsewhere].tolist()).most_common()]


def _are_alike(rows: Records, stored: Records, site: Site) -> np.ndarray:
    ppm, apart_m = (
        raw_ppm(rows, site.gas_list),
        distance_m(rows["lat"], rows["lon"], stored["lat"], stored["lon"]),
    )
    in_both = ~np.isnan(ppm) & ~np.isnan(stored["ppm"])
    differs = in_both & ~np.isclose(ppm, stored["ppm"], _SAME_SHARE, _SAME_PPM)
    # Any two sensors in clean air may both show zero.
    telling = (in_both & ((np.abs(ppm) > _SAME_PPM) | (apart_m <= _SAME_M)[:, None])).any(axis=1)
    return np.asarray(telling & ~differs.any(axis=1) & ~(apart_m > _SAME_M))


def _agree(shown: np.ndarray, stored: np.ndarray, share: float = _DIGITS_KEPT) -> np.ndarray:
    return np.asarray(np.isnan(shown) | np.isclose(shown, stored, share, _DIGITS_KEPT))


def _pairs(keys: Ints, others: Ints) -> tuple[Ints, Ints]:
    """The indices of every pair that has the same key."""
    left, right = (pl.DataFrame({"key": each}).with_row_index() for each in (keys, others))
    pairs = left.join(right, on="key")
    return pairs["index"].cast(pl.Int64).to_numpy(), pairs["index_right"].cast(pl.Int64).to_numpy()
