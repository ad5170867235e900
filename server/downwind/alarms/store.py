"""Alarms as users see them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, select

from downwind.alarms.rules import AlarmKind
from downwind.clock import to_datetime
from downwind.errors import NotFoundError
from downwind.storage.alarm_tables import alarms
from downwind.storage.schema import devices, sites
from downwind_models.gas.grades import GRADE_NAMES

State = Literal["open", "acknowledged", "closed"]
ACTIVE = alarms.c.state.in_(["open", "acknowledged"])


class Alarm(BaseModel):
    id: int
    site: str
    kind: AlarmKind
    grade: str
    state: State
    gas: str | None
    device: str
    simulated: bool
    reason: str
    value_ppm: float | None
    lat: float | None
    lon: float | None
    height_m: float | None
    measured_at: datetime
    received_at: datetime
    opened_at: datetime
    last_seen_at: datetime
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    acknowledged_reason: str | None
    closed_at: datetime | None
    closed_by: str | None
    closed_reason: str | None


def find(connection: Connection, *where: ColumnElement[bool], limit: int) -> list[Alarm]:
    """Newest first."""
    query = (
        select(alarms, sites.c.id.label("site_id"), devices.c.id.label("device_id"), devices.c.settings)
        .join(sites, sites.c.number == alarms.c.site)
        .join(devices, devices.c.number == alarms.c.device)
        .where(*where)
        .order_by(alarms.c.id.desc())
        .limit(limit)
    )
    return [_alarm(dict(row)) for row in connection.execute(query).mappings()]


def get(connection: Connection, alarm_id: int) -> Alarm:
    for alarm in find(connection, alarms.c.id == alarm_id, limit=1):
        return alarm
    raise NotFoundError(f"there is no alarm {alarm_id}")


def _alarm(row: dict[str, Any]) -> Alarm:
    moments = {
        name.removesuffix("_ms") + "_at": None if value is None else to_datetime(value)
        for name, value in row.items()
        if name.endswith("_ms")
    }
    names = {"site": row["site_id"], "device": row["device_id"], "grade": GRADE_NAMES[row["grade"]]}
    return Alarm(**row | moments | names, simulated=row["settings"]["simulated"])
