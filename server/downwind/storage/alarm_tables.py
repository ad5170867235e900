"""The tables of alarms."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, SmallInteger, String, Text

from downwind.storage.tables import needed, serial, table

alarms = table(
    "alarms",
    serial("id"),
    needed("site", Integer),
    needed("kind", String(16)),
    needed("state", String(16)),
    needed("grade", SmallInteger),
    Column("gas", String(8)),
    needed("device", Integer),
    needed("reason", Text),
    *(Column(name, Double) for name in ("value_ppm", "lat", "lon", "height_m")),
    *(needed(name, BigInteger) for name in ("measured_ms", "received_ms", "opened_ms", "last_seen_ms")),
    Column("acknowledged_ms", BigInteger),
    Column("acknowledged_by", String(64)),
    Column("acknowledged_reason", Text),
    Column("closed_ms", BigInteger),
    Column("closed_by", String(64)),
    Column("closed_reason", Text),
    Index("alarms_by_state", "state", "site"),
)
