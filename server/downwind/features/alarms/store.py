"""Reads alarms from the database, in the form that the API gives them."""

from collections import defaultdict
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, select

from downwind.base.clock import to_datetime
from downwind.base.database.alarm_tables import acknowledgements, alarms
from downwind.base.database.schema import devices, sites
from downwind.base.errors import NotFoundError
from downwind.features.alarms.rules import AlarmKind
from downwind.store.device_states import is_exercise
from downwind_models.gas.catalogue import CATALOGUE
from downwind_models.gas.grades import GRADE_NAMES, GradeName
from downwind_models.gas.ids import GasId
from downwind_models.messages import Message, tr

State = Literal["open", "acknowledged", "closed"]
ACTIVE = alarms.c.state.in_(["open", "acknowledged"])


class Acknowledgement(BaseModel):
    at: datetime
    by: str
    reason: str


class Alarm(BaseModel):
    """`device`, `value`, the place and `measured_at` are those of the reading that last made it sound.

    Each value is in `unit`, and is repeated under a name that ends in `_ppm` if that unit is ppm.
    """

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    id: int
    site: str
    kind: AlarmKind
    grade: GradeName
    state: State
    gas: GasId | None
    device: str | None = Field(description="Null if it was no terminal's reading that raised it")
    simulated: bool
    reason: Message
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
    # These have defaults because an event that 0.1.0 left in the outbox lacks them.
    revision: int = Field(1, description="Counts the times that it has sounded")
    first_value_ppm: float | None = None
    first_measured_at: datetime | None = None
    first_device: str | None = None
    first_lat: float | None = None
    first_lon: float | None = None
    worst_value_ppm: float | None = None
    worst_measured_at: datetime | None = None
    worst_device: str | None = None
    worst_lat: float | None = None
    worst_lon: float | None = None
    acknowledgements: list[Acknowledgement] = Field([], description="All of them, the oldest first")
    place: str | None = Field(None, description="The id of the place that a `place` alarm is for")
    taken_back: bool = Field(False, description="It rested on an import that has been taken back")
    value: float | None = None
    first_value: float | None = None
    worst_value: float | None = None
    unit: str | None = Field(None, description="The symbol of the gas's unit: `ppm`, `%` or `%LEL`")


_first, _worst = devices.alias("first_seen_by"), devices.alias("worst_seen_by")
_SHOWN = (
    select(
        *(column for column in alarms.c if column is not alarms.c.cover),
        sites.c.id.label("site_id"),
        devices.c.id.label("device_id"),
        _first.c.id.label("first_device_id"),
        _worst.c.id.label("worst_device_id"),
        devices.c.settings,
    )
    .join(sites, sites.c.number == alarms.c.site)
    .outerjoin(devices, devices.c.number == alarms.c.device)
    .outerjoin(_first, _first.c.number == alarms.c.first_device)
    .outerjoin(_worst, _worst.c.number == alarms.c.worst_device)
)


def find(
    connection: Connection, *where: ColumnElement[bool], limit: int, worst_first: bool = False
) -> list[Alarm]:
    """Returns the newest first, within each grade if `worst_first`."""
    order = [alarms.c.grade.desc()] * worst_first + [alarms.c.id.desc()]
    rows = connection.execute(_SHOWN.where(*where).order_by(*order).limit(limit)).mappings().all()
    given: defaultdict[int, list[Acknowledgement]] = defaultdict(list)
    if ids := [row["id"] for row in rows if row["acknowledged_ms"] is not None]:
        query = select(acknowledgements).where(acknowledgements.c.alarm.between(min(ids), max(ids)))
        for one in connection.execute(query.order_by(acknowledgements.c.id)):
            given[one.alarm].append(
                Acknowledgement(at=to_datetime(one.time_ms), by=one.who, reason=one.reason)
            )
    # An alarm that comes from no terminal is simulated if its site is an exercise.
    exercises = {
        site: is_exercise(connection, site) for site in {row["site"] for row in rows if not row["device"]}
    }
    return [
        _alarm({**row, "acknowledgements": given[row["id"]]}, exercises.get(row["site"], False))
        for row in rows
    ]


def get(connection: Connection, alarm_id: int) -> Alarm:
    for alarm in find(connection, alarms.c.id == alarm_id, limit=1):
        return alarm
    raise not_found(alarm_id)


def not_found(alarm_id: int) -> NotFoundError:
    return NotFoundError(tr("there is no alarm {id}", id=alarm_id))


def _alarm(row: dict[str, Any], in_exercise: bool) -> Alarm:
    moments = {
        name.removesuffix("_ms") + "_at": None if value is None else to_datetime(value)
        for name, value in row.items()
        if name.endswith("_ms")
    }
    names = {name.removesuffix("_id"): value for name, value in row.items() if name.endswith("_id")}
    shown = row | moments | names | _values(row) | {"grade": GRADE_NAMES[row["grade"]]}
    return Alarm(**shown, simulated=row["settings"]["simulated"] if row["settings"] else in_exercise)


def _values(row: dict[str, Any]) -> dict[str, Any]:
    """The columns hold each value in its gas's own unit, whatever their names say."""
    # The gases that admins add are all in ppm.
    unit = CATALOGUE[row["gas"]].symbol if row["gas"] in CATALOGUE else "ppm"
    values = {"unit": unit if row["gas"] else None}
    for name in ("value", "first_value", "worst_value"):
        values |= {name: row[f"{name}_ppm"], f"{name}_ppm": row[f"{name}_ppm"] if unit == "ppm" else None}
    return values
