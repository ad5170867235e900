"""Loading a recorded flight. It joins the same stages as a live reading, in short transactions of its own."""

import re
import time
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from downwind.clock import Clock
from downwind.devices import store as devices
from downwind.devices.terminal import DeviceSettings
from downwind.directory import Directory
from downwind.errors import ConflictError
from downwind.fields import IDENTIFIER
from downwind.ingest import batch as batches
from downwind.ingest.assess import assess
from downwind.ingest.reading import Way
from downwind.ingest.writer import Batch, Writer
from downwind.storage.database import Database
from downwind_models.errors import InputError
from downwind_models.files.readings import ReadingTable

MOST_DEVICES = 1000
_CHUNK_READINGS = 10_000
# SQLite's waiting writers poll at up to 100 ms, so a running server needs a gap that long now and then.
_GIVE_WAY_S, _GIVE_WAY_EVERY_S = 0.11, 0.5


class Imported(NamedTuple):
    stored: int
    duplicates: int
    devices: list[str]


def import_table(
    database: Database,
    table: ReadingTable,
    site_id: str,
    device_id: str | None,
    clock: Clock,
    progress: Callable[[int, int], None],
) -> Imported:
    count = len(table.line)
    if device_id is None and table.device is not None:
        names = table.device.fill_null("")
    else:
        names = pl.repeat(device_id or "", count, eager=True)
    directory, ids = _enrol(database, site_id, names.unique().to_list(), device_id is not None, clock())
    if table.calibrated and (
        twice := [i for i in ids.values() if directory.terminal(i).settings.calibrations]
    ):
        raise InputError(
            f"this export's values are calibrated already, and {twice[0]} would calibrate them again; "
            "give another --device"
        )
    numbers = names.replace_strict(
        {name: directory.terminal(one).number for name, one in ids.items()}
    ).to_numpy()

    # In time order, so that each device's readings are followed as they would be live.
    order = np.argsort(table.time_ms, kind="stable")
    writer, rng, stored, gave_way_s = Writer(database, clock), np.random.default_rng(), 0, time.monotonic()
    for start in range(0, count, _CHUNK_READINGS):
        chunk = order[start : start + _CHUNK_READINGS]
        rows = batches.from_table(table, chunk)
        rows["device"], rows["way"], rows["received_ms"] = numbers[chunk], Way.FILE, clock()
        stored += int(writer.write(Batch(assess(rows, directory, rng)[0], directory)).sum())
        progress(start + len(chunk), count)
        if database.is_sqlite and time.monotonic() - gave_way_s > _GIVE_WAY_EVERY_S:
            time.sleep(_GIVE_WAY_S)
            gave_way_s = time.monotonic()
    return Imported(stored, count - stored, sorted(set(ids.values())))


def _enrol(
    database: Database, site_id: str, names: list[str], chosen: bool, now_ms: int
) -> tuple[Directory, dict[str, str]]:
    """The device for each name in the file. One that is new is made, with no credentials."""
    if len(names) > MOST_DEVICES:
        raise InputError(
            f"the device column has {len(names):,} names; the limit is {MOST_DEVICES:,}. Give --device"
        )
    with database.write() as transaction:
        directory = Directory().at(transaction.connection, transaction.setup)
        site = directory.site(site_id)

        def elsewhere(device_id: str) -> bool:
            return (
                device_id in directory.terminals and directory.terminals[device_id].site_number != site.number
            )

        ids = {name: _device_id(name, site_id, chosen or not elsewhere(name)) for name in names}
        for name, device_id in ids.items():
            if chosen and device_id != name:
                raise InputError(
                    f"{name!r} cannot be a device's id: use up to 64 letters, digits and _ . : -"
                )
            if elsewhere(device_id):
                raise ConflictError(f"the device {device_id} belongs to another site; give another --device")
        for device_id in set(ids.values()) - directory.terminals.keys():
            devices.create(transaction, device_id, site, DeviceSettings.model_validate({}), now_ms)
        return directory.at(transaction.connection, transaction.setup), ids


def _device_id(name: str, site_id: str, usable: bool) -> str:
    """The name itself where it can be an id, else one made from it and the site."""
    if usable and re.fullmatch(IDENTIFIER, name) and len(name) <= 64:
        return name
    made = f"{site_id}.{name or 'import'}"
    if re.fullmatch(IDENTIFIER, made) and len(made) <= 64:
        return made
    return f"{site_id[:48]}.import-{zlib.crc32(made.encode()):08x}"
