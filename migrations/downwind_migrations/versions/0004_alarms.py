"""What each alarm covers, its first and worst reading, and every acknowledgement."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_OF_A_READING: dict[str, Any] = {
    "device": sa.Integer,
    "value_ppm": sa.Double,
    "lat": sa.Double,
    "lon": sa.Double,
    "measured_ms": sa.BigInteger,
}


def _counted(name: str, kind: Any, default: int = 0) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=str(default))


def upgrade() -> None:
    """MySQL commits each change of a table by itself, so every step may be repeated."""
    connection = op.get_bind()
    landmarks = {f"{which}_{name}": name for which in ("first", "worst") for name in _OF_A_READING}
    columns: dict[str, list[sa.Column[Any]]] = {
        "alarms": [
            *(sa.Column(column, _OF_A_READING[name]) for column, name in landmarks.items()),
            _counted("revision", sa.Integer, 1),
            _counted("heard_ms", sa.BigInteger),
            sa.Column("known_ppm", sa.Double),
            sa.Column("cover", sa.JSON),
        ],
        "device_states": [
            _counted("gases", sa.Integer),
            _counted("gases_ms", sa.BigInteger),
            _counted("absent_gases", sa.Integer),
            _counted("absent_since_ms", sa.BigInteger),
        ],
    }
    for table, wanted in columns.items():
        present = {column["name"] for column in sa.inspect(connection).get_columns(table)}
        for column in wanted:
            if column.name not in present:
                op.add_column(table, column)
    acknowledgements = op.create_table(
        "acknowledgements",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("alarm", sa.Integer(), nullable=False),
        sa.Column("time_ms", sa.BigInteger(), nullable=False),
        sa.Column("who", sa.String(64), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        if_not_exists=True,
        mysql_engine="InnoDB",
        mysql_charset="utf8mb4",
        mysql_collate="utf8mb4_bin",
    )
    if not sa.inspect(connection).get_indexes("acknowledgements"):
        op.create_index("acknowledgements_by_alarm", "acknowledgements", ["alarm"])

    # An alarm kept only the reading that last raised it, which must stand for its first and its worst.
    copies = "".join(f"{column} = {name}, " for column, name in landmarks.items())
    op.execute(f"UPDATE alarms SET {copies}known_ppm = value_ppm, heard_ms = received_ms")
    alarms = sa.table("alarms", sa.column("id"), sa.column("cover", sa.JSON))
    stored = "SELECT id, device, lat, lon, measured_ms, last_seen_ms FROM alarms WHERE kind = 'gas'"
    for row in connection.exec_driver_sql(stored).all():
        cover = {
            "devices": [row.device],
            "places": [] if row.lat is None else [[round(row.lat * 1000), round(row.lon * 1000)]],
            "first_seen_ms": row.measured_ms,
            "last_at_grade_ms": row.last_seen_ms,
        }
        connection.execute(sa.update(alarms).where(alarms.c.id == row.id).values(cover=cover))

    # An alarm also kept only its last acknowledgement, but the log of changes has them all.
    audit = sa.table(
        "audit", *map(sa.column, ("id", "time_ms", "who", "action", "subject")), sa.column("detail", sa.JSON)
    )
    logged = connection.execute(
        sa.select(audit).where(audit.c.action == "alarm.acknowledge").order_by(audit.c.id)
    )
    rows = [
        {
            "alarm": int(entry.subject),
            "time_ms": entry.time_ms,
            "who": entry.who,
            "reason": entry.detail["reason"],
        }
        for entry in logged.all()
    ]
    connection.execute(sa.delete(acknowledgements))
    if rows:
        connection.execute(sa.insert(acknowledgements), rows)
