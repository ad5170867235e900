"""What people do with an alarm."""

from typing import Literal

from sqlalchemy import select, update

from downwind.alarms import outbox, store
from downwind.errors import ConflictError
from downwind.storage.alarm_tables import alarms
from downwind.storage.ledger import Transaction

_FROM = {"acknowledged": ("open",), "closed": ("open", "acknowledged")}


def move(
    transaction: Transaction,
    alarm_id: int,
    to: Literal["acknowledged", "closed"],
    by: str,
    reason: str,
    now_ms: int,
) -> store.Alarm:
    connection = transaction.connection
    alarm = store.get(connection, alarm_id)
    if alarm.state not in _FROM[to]:
        raise ConflictError(f"alarm {alarm_id} is already {alarm.state}")
    this = alarms.c.id == alarm_id
    connection.execute(
        update(alarms).where(this), {"state": to, f"{to}_ms": now_ms, f"{to}_by": by, f"{to}_reason": reason}
    )
    site = connection.execute(select(alarms.c.site).where(this)).scalar_one()
    return outbox.post(transaction, site, alarm_id, to, now_ms)
