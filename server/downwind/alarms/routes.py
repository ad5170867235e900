"""Listing, acknowledging and closing alarms."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query
from pydantic import StringConstraints

from downwind.alarms import handling, store
from downwind.alarms.store import Alarm, State
from downwind.api.common import Db, Items, Operator, Reads
from downwind.audit.log import record
from downwind.clock import now_ms
from downwind.fields import Strict
from downwind.storage.alarm_tables import alarms

router = APIRouter(prefix="/api/v1", tags=["alarms"])

AlarmId = Annotated[int, Path(ge=0, lt=2**31)]


class Handling(Strict):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


@router.get("/sites/{site}/alarms")
def list_alarms(
    site: str,
    reader: Reads,
    state: State | Literal["active"] | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
    before: Annotated[
        int | None, Query(ge=0, lt=2**31, description="An alarm's id, for the page after it")
    ] = None,
) -> Items[Alarm]:
    """Newest first. `active` is open or acknowledged."""
    with reader.open() as (connection, directory):
        where = [alarms.c.site == directory.site(site).number]
        if state:
            where.append(store.ACTIVE if state == "active" else alarms.c.state == state)
        if before is not None:
            where.append(alarms.c.id < before)
        return Items(items=store.find(connection, *where, limit=limit))


@router.post("/alarms/{alarm}/acknowledge")
def acknowledge_alarm(alarm: AlarmId, body: Handling, person: Operator, database: Db) -> Alarm:
    with database.write() as transaction:
        record(transaction, person.name, "alarm.acknowledge", str(alarm), reason=body.reason)
        return handling.move(transaction, alarm, "acknowledged", person.name, body.reason, now_ms())


@router.post("/alarms/{alarm}/close")
def close_alarm(alarm: AlarmId, body: Handling, person: Operator, database: Db) -> Alarm:
    """If its cause lasts, a new alarm opens."""
    with database.write() as transaction:
        record(transaction, person.name, "alarm.close", str(alarm), reason=body.reason)
        return handling.move(transaction, alarm, "closed", person.name, body.reason, now_ms())
