"""Messages about alarms, written with the alarm itself and kept until they are delivered."""

import uuid
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import insert

from downwind.alarms import store
from downwind.clock import to_datetime
from downwind.storage.delivery_tables import outbox
from downwind.storage.ledger import Kind, Transaction

# Any process may raise an alarm, but only the server knows which channels are set up. It drops the rest.
CHANNELS = ("webhook", "email")


class Message(BaseModel):
    type: str
    timestamp: datetime
    data: store.Alarm


def post(transaction: Transaction, site: int, alarm_id: int, event: str, now_ms: int) -> store.Alarm:
    """Tell browsers and every channel what has just happened to the alarm."""
    alarm = store.get(transaction.connection, alarm_id)
    body = Message(type=f"alarm.{event}", timestamp=to_datetime(now_ms), data=alarm).model_dump_json()
    row = {"message_id": uuid.uuid4().hex, "body": body, "made_ms": now_ms, "due_ms": now_ms, "attempts": 0}
    transaction.connection.execute(insert(outbox), [row | {"channel": channel} for channel in CHANNELS])
    transaction.announce(site, Kind.ALARMS, now_ms)
    return alarm
