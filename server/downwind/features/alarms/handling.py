"""Acknowledging and closing an alarm."""

from typing import Literal

from sqlalchemy import ColumnElement, insert, select, update

from downwind.base.database.alarm_tables import acknowledgements, alarms
from downwind.base.database.ledger import Transaction
from downwind.base.errors import ConflictError
from downwind.features.alarms import outbox, store
from downwind.features.alarms.intensity import intensity_of
from downwind_models.messages import tr


def close_all(
    transaction: Transaction, by: str, reason: str, now_ms: int, *where: ColumnElement[bool]
) -> None:
    """Closes each of the alarms that match and are not closed yet."""
    for alarm_id in transaction.connection.scalars(select(alarms.c.id).where(store.ACTIVE, *where)).all():
        move(transaction, alarm_id, "closed", by, reason, now_ms)


def move(
    transaction: Transaction,
    alarm_id: int,
    to: Literal["acknowledged", "closed"],
    by: str,
    reason: str,
    now_ms: int,
    revision: int | None = None,
    seen_value: float | None = None,
) -> store.Alarm:
    """`revision` and `seen_value` are the alarm's revision and worst value as the person saw them."""
    connection = transaction.connection
    this = alarms.c.id == alarm_id
    if (alarm := connection.execute(select(alarms).where(this)).first()) is None:
        raise store.not_found(alarm_id)
    if alarm.state == "closed":
        raise ConflictError(tr("alarm {id} is already closed", id=alarm_id))
    if alarm.state == to:
        raise ConflictError(tr("alarm {id} is already acknowledged", id=alarm_id))
    if revision not in (None, alarm.revision):
        raise ConflictError(
            tr("alarm {id} has sounded again since you saw it; look at it once more", id=alarm_id)
        )
    connection.execute(
        update(alarms).where(this), {"state": to, f"{to}_ms": now_ms, f"{to}_by": by, f"{to}_reason": reason}
    )
    if to == "acknowledged":
        connection.execute(
            insert(acknowledgements), {"alarm": alarm_id, "time_ms": now_ms, "who": by, "reason": reason}
        )
        seen = intensity_of(alarm.gas, alarm.worst_value_ppm)
        if seen_value is not None:
            seen = min(seen, intensity_of(alarm.gas, seen_value))
        connection.execute(update(alarms).where(this), {"known_ppm": max(alarm.known_ppm or 0, seen)})
    return outbox.post(transaction, alarm.site, alarm_id, to, now_ms)
