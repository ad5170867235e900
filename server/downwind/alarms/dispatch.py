"""Empties the outbox, with retries. A message is delivered at least once; its id tells a repeat."""

import logging
from collections.abc import Callable
from functools import partial

from sqlalchemy import delete, select, update

from downwind import metrics
from downwind.alarms.channels import Channel, configured
from downwind.alarms.outbox import CHANNELS
from downwind.clock import DAY_MS, Clock
from downwind.settings import Settings
from downwind.storage.database import Database
from downwind.storage.delivery_tables import outbox

log = logging.getLogger(__name__)

GIVE_UP_MS = DAY_MS
LONGEST_PAUSE_MS = 60_000


def steps(database: Database, settings: Settings, clock: Clock) -> list[tuple[Callable[[int], bool], float]]:
    """The server's background work, each with the seconds to pause when it has nothing to do."""
    senders = configured(settings, clock)
    return [
        (partial(deliver_next, database, name, senders.get(name)), 0.25 if name in senders else 5.0)
        for name in CHANNELS
    ]


def deliver_next(database: Database, name: str, channel: Channel | None, now_ms: int) -> bool:
    """Try the message that is due, and answer whether there was one.

    A message that keeps failing waits its turn behind newer ones, so that it cannot hold up a worse alarm.
    """
    own = outbox.c.channel == name
    with database.read() as connection:
        due = select(outbox).where(own, outbox.c.due_ms <= now_ms).order_by(outbox.c.attempts, outbox.c.id)
        message = connection.execute(due.limit(1)).first()
    if message is None:
        return False
    this = outbox.c.id == message.id
    if channel is None:
        with database.write() as transaction:
            transaction.connection.execute(delete(outbox).where(own))
        return False

    try:
        channel.send(message.message_id, message.body)
        outcome = "delivered"
    except Exception as error:
        outcome = "failed" if now_ms - message.made_ms < GIVE_UP_MS else "abandoned"
        metrics.log_seldom(log, f"Delivering an alarm by {name} {outcome}: %s", error)
    metrics.NOTIFICATIONS.labels(name, outcome).inc()
    with database.write() as transaction:
        if outcome == "failed":
            pause_ms = min(1000 * 2 ** min(message.attempts, 10), LONGEST_PAUSE_MS)
            transaction.connection.execute(
                update(outbox).where(this), {"attempts": message.attempts + 1, "due_ms": now_ms + pause_ms}
            )
        else:
            transaction.connection.execute(delete(outbox).where(this))
    return True
