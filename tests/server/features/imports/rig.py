"""Imports into a `World`."""

from unittest.mock import patch

import polars as pl

from downwind.features.imports import importer, records, taking_back
from downwind.features.imports.enrolment import ImportTarget, default_zone
from downwind_models.files.readings import FileOptions, read_readings


def load(world, folder, content, device=None, progress=lambda *_: None, **options):
    """`content` is a file's bytes, or a list of readings. `device` is a name as for `World.device`."""
    path = folder / "flight.csv"
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        pl.DataFrame(content, infer_schema_length=None).write_csv(path)
    site, device = world.site.id, device and world.device(device).id
    zone = default_zone(world.directory, site, device)
    table = read_readings(path, FileOptions(**options), need_time=True, need_gas=False, default_zone=zone)
    with patch.object(importer, "now_ms", world.now_ms):
        return importer.import_table(world.database, table, ImportTarget(site, device, path.name), progress)


def ask_back(world, done):
    site = world.site
    with world.database.write() as transaction:
        taking_back.begin(transaction, site, done.id, "Operator", world.now_ms())


def take_back(world, done):
    """Returns how many readings went. Each step is by a new remover, as after a restart."""
    ask_back(world, done)
    with patch("time.sleep"):
        while taking_back.Remover(world.database).step(world.now_ms()):
            pass
    with world.database.read() as connection:
        return records.get(connection, world.site, done.id).removed
