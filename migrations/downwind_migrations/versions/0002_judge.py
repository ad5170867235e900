"""What the judge needs to know of each reading and device, and a format number for each packed array."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_MYSQL: dict[str, Any] = {
    "mysql_engine": "InnoDB",
    "mysql_charset": "utf8mb4",
    "mysql_collate": "utf8mb4_bin",
}
_NEVER_MS = "-2208988800000"


def _counted(name: str, kind: Any, default: str) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=default)


def upgrade() -> None:
    """MySQL commits each of these steps by itself, so each is skipped if an earlier attempt has done it."""
    inspector = sa.inspect(op.get_bind())
    columns: dict[str, list[sa.Column[Any]]] = {
        "readings": [
            sa.Column("height_above_takeoff_m", sa.Double()),
            _counted("other_gases", sa.Integer(), "0"),
            _counted("waited_ms", sa.BigInteger(), "0"),
            _counted("server_behind_ms", sa.BigInteger(), "0"),
            sa.Column("placed_lat", sa.Double()),
            sa.Column("placed_lon", sa.Double()),
            sa.Column("reach_m", sa.Double()),
        ],
        "device_states": [
            _counted("clock_lag_ms", sa.BigInteger(), "0"),
            _counted("arrived_ms", sa.BigInteger(), _NEVER_MS),
            _counted("pace_ms", sa.BigInteger(), "0"),
            _counted("silence_ms", sa.BigInteger(), "0"),
            _counted("resumed_ms", sa.BigInteger(), _NEVER_MS),
        ],
        "track_parts": [_counted("format", sa.SmallInteger(), "1")],
        "rollups": [_counted("format", sa.SmallInteger(), "1")],
    }
    for table, wanted in columns.items():
        present = {column["name"] for column in inspector.get_columns(table)}
        for column in wanted:
            if column.name not in present:
                op.add_column(table, column)

    op.create_table(
        "other_gases",
        sa.Column("number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("names", sa.JSON(), nullable=False),
        if_not_exists=True,
        **_MYSQL,
    )
    op.create_table(
        "unused_keys",
        sa.Column("device", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("name", sa.String(64), primary_key=True),
        sa.Column("gas", sa.Boolean(), nullable=False),
        sa.Column("time_ms", sa.BigInteger(), nullable=False),
        if_not_exists=True,
        **_MYSQL,
    )
