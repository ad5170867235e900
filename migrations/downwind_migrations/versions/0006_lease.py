"""The lease that lets one server work at a time, and the time by which old things are deleted."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    """MySQL commits each of these steps by itself, so each is skipped if an earlier attempt has done it."""
    connection = op.get_bind()
    present = {column["name"] for column in sa.inspect(connection).get_columns("ledger")}
    for column in (sa.Column("server", sa.String(32)), sa.Column("server_name", sa.String(255))):
        if column.name not in present:
            op.add_column("ledger", column)

    clock = op.create_table(
        "steady_clock",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("believed_ms", sa.BigInteger(), nullable=False),
        sa.Column("claimed_ms", sa.BigInteger(), nullable=False),
        sa.Column("claimed_for_ms", sa.BigInteger(), nullable=False),
        if_not_exists=True,
        mysql_engine="InnoDB",
        mysql_charset="utf8mb4",
        mysql_collate="utf8mb4_bin",
    )
    # The clock may be wrong right now, so a database that was used starts from the time of its last use.
    stamps = (("audit", "time_ms"), ("device_states", "heard_ms"), ("jobs", "updated_ms"))
    used_ms = [connection.scalar(sa.text(f"SELECT MAX({name}) FROM {table}")) for table, name in stamps]
    start_ms = max((one for one in used_ms if one is not None), default=time.time_ns() // 1_000_000)
    connection.execute(clock.delete())
    connection.execute(
        clock.insert().values(id=1, believed_ms=start_ms, claimed_ms=start_ms, claimed_for_ms=0)
    )
