"""Date the sensors' figures, convert the packed arrays, and have every reading judged again.

The server does that last part in the background, from the values as sent, and shows no green until it is
done. Every step here may be repeated, so an upgrade that was cut off goes on where it stopped.
"""

import copy
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_SHARED: list[Any] = [
    ("seq", "<f8"),
    ("device", "<i4"),
    ("lat_e7", "<i4"),
    ("lon_e7", "<i4"),
    ("height_m", "<f4"),
    ("ppm", "<f4", (6,)),
    ("status", "i1", (6,)),
    ("membership_pct", "u1", (4,)),
]
_TRACK_1 = np.dtype([("time_ms", "<i8"), *_SHARED, ("grade", "i1"), ("flags", "u1")])
_TRACK_2 = np.dtype(
    [
        ("time_ms", "<i8"),
        ("arrived_ms", "<i8"),
        *_SHARED,
        ("reach_m", "<f2"),
        ("flags", "<u2"),
        ("grade", "i1"),
    ]
)
_DAWN_MS, _DUSK_MS = -2_208_988_800_000, 7_258_118_400_000
_READINGS_A_STEP, _PARTS_A_STEP = 100_000, 2000


def _table(name: str, *plain: str, **typed: Any) -> sa.TableClause:
    return sa.table(name, *map(sa.column, plain), *(sa.column(key, kind) for key, kind in typed.items()))


_sites = _table("sites", "number", "id", backlog=sa.JSON)
_devices = _table("devices", "id", "site", settings=sa.JSON)
_audit = _table("audit", "id", "time_ms", "action", "subject", detail=sa.JSON)
_parts = _table(
    "track_parts", "site", "minute", "change_id", "readings", "warning", "format", data=sa.LargeBinary
)


def upgrade() -> None:
    connection = op.get_bind()
    sites = dict(connection.execute(sa.select(_sites.c.number, _sites.c.id)).all())
    for device in connection.execute(sa.select(_devices)).all():
        if "earlier_channels" not in device.settings:
            log = sa.select(_audit).where(_audit.c.subject.in_([device.id, sites[device.site]]))
            earlier = _earlier_channels(device, connection.execute(log.order_by(_audit.c.id.desc())).all())
            settings = device.settings | {"earlier_channels": earlier}
            connection.execute(
                sa.update(_devices).where(_devices.c.id == device.id).values(settings=settings)
            )

    for site in sites:
        _convert_track(connection, site)
        total = connection.scalar(sa.select(sa.func.sum(_parts.c.readings)).where(_parts.c.site == site))
        if total:
            backlog = [_DAWN_MS // 60_000, _DUSK_MS // 60_000, int(total)]
            connection.execute(sa.update(_sites).where(_sites.c.number == site).values(backlog=backlog))

    # Rollups are a cache of the track. Readers pass over stale minutes, and the server seals them again.
    op.execute("DELETE FROM rollups")
    op.execute("DELETE FROM stale_rollups")
    op.execute(
        "INSERT INTO stale_rollups (site, level, slot, change_id, time_ms) "
        "SELECT DISTINCT site, 0, minute, 0, 0 FROM track_parts"
    )


def _earlier_channels(device: Any, log: Sequence[Any]) -> list[dict[str, Any]]:
    """The ranges and noises that the device had before, from the log of changes, which is newest first.

    Until now a reading kept the status that the figures of its day gave it. But if it was graded again after
    a range was narrowed, it became over range by that too, and an upgrade must make no hazard milder.
    """
    figures = {
        gas: {name: value for name, value in channel.items() if name != "unit"}
        for gas, channel in device.settings.get("channels", {}).items()
    }
    earlier: dict[int, dict[str, Any]] = {}
    regraded = False
    for entry in log:
        regraded |= entry.action == "grading.regrade" or not {"limits", "calibrations"}.isdisjoint(
            entry.detail
        )
        if (entry.action, entry.subject) != ("device.change", device.id):
            continue
        before = copy.deepcopy(figures)
        for key, change in entry.detail.items():
            match key.split("."):
                case ["channels", gas, "noise_ppm"]:
                    before.setdefault(gas, {})["noise_ppm"] = change["from"]
                case ["channels", gas, "range_ppm"]:
                    ranges = [change["from"], figures.get(gas, {}).get("range_ppm") if regraded else None]
                    before.setdefault(gas, {})["range_ppm"] = min(filter(None, ranges), default=None)
        if before != figures:
            earlier[min([entry.time_ms, *earlier])] = figures = before
    return [
        {"until": datetime.fromtimestamp(until_ms / 1000, UTC).isoformat(), "channels": channels}
        for until_ms, channels in sorted(earlier.items())
    ]


def _convert_track(connection: sa.Connection, site: int) -> None:
    part, from_minute = _parts.c, _DAWN_MS // 60_000
    same_part = part.minute == sa.bindparam("of_minute"), part.change_id == sa.bindparam("of_change")
    while True:
        old = part.site == site, part.minute >= from_minute, part.format == 1
        order = part.minute, part.change_id
        sizes = connection.scalars(
            sa.select(part.readings).where(*old).order_by(*order).limit(_PARTS_A_STEP)
        ).all()
        if not sizes:
            return
        count = max(int(np.searchsorted(np.cumsum(sizes), _READINGS_A_STEP)), 1)
        found = connection.execute(sa.select(_parts).where(*old).order_by(*order).limit(count)).all()
        rows = [
            {
                "of_minute": each.minute,
                "of_change": each.change_id,
                "format": 2,
                "warning": each.warning & 1,
                "data": _converted(each.data),
            }
            for each in found
        ]
        connection.execute(sa.update(_parts).where(part.site == site, *same_part), rows)
        connection.exec_driver_sql("COMMIT")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.dialect.name == "sqlite" else "BEGIN")
        from_minute = found[-1].minute


def _converted(data: bytes) -> bytes:
    old = np.frombuffer(data, _TRACK_1)
    new = np.zeros(len(old), _TRACK_2)
    for name in _TRACK_1.names or ():
        new[name] = old[name]
    new["arrived_ms"], new["reach_m"] = _DAWN_MS, np.nan
    return new.tobytes()
