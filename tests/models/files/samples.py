"""Small files for the reader's tests."""

from datetime import UTC, datetime
from math import isnan

from downwind_models.files.readings import FileOptions, read_readings


def save(folder, content):
    path = folder / "readings"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder, content, *, need_time=False, **options):
    return read_readings(save(folder, content), FileOptions(**options), need_time=need_time)


def listed(values):
    return [None if isnan(value) else value for value in values.tolist()]


def utc(table):
    moments = (datetime.fromtimestamp(ms / 1000, UTC).replace(tzinfo=None) for ms in table.time_ms)
    return [moment.isoformat(" ", "milliseconds").removesuffix(".000") for moment in moments]
