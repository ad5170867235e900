"""The tables of the messages that tell of alarms."""

from sqlalchemy import BigInteger, Integer, String, Text

from downwind.storage.tables import needed, serial, table

outbox = table(
    "outbox",
    serial("id"),
    needed("channel", String(16)),
    needed("message_id", String(32)),
    needed("body", Text),
    needed("made_ms", BigInteger),
    needed("due_ms", BigInteger),
    needed("attempts", Integer),
)
