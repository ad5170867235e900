"""Recipients of alarms, the order of their messages, and how each channel is doing."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_MYSQL: dict[str, Any] = {
    "mysql_engine": "InnoDB",
    "mysql_charset": "utf8mb4",
    "mysql_collate": "utf8mb4_bin",
}
_GRADES = ("safe", "unknown", "light", "moderate", "severe")


def upgrade() -> None:
    """MySQL commits each of these steps by itself, so each is skipped if an earlier attempt has done it."""
    inspector = sa.inspect(op.get_bind())
    present = {column["name"] for column in inspector.get_columns("outbox")}
    numbers = {"site": sa.Integer, "alarm": sa.Integer, "urgency": sa.SmallInteger, "tried_ms": sa.BigInteger}
    for name, kind in numbers.items():
        if name not in present:
            op.add_column("outbox", sa.Column(name, kind(), nullable=False, server_default="0"))
    if "owed_to" not in present:
        op.add_column("outbox", sa.Column("owed_to", sa.Text()))
    _describe_waiting_messages()
    # Retries no longer go by the time of day.
    if outdated := sorted(present & {"made_ms", "due_ms"}):
        with op.batch_alter_table("outbox") as outbox:
            for name in outdated:
                outbox.drop_column(name)
    if not sa.inspect(op.get_bind()).has_index("outbox", "outbox_by_channel"):
        op.create_index("outbox_by_channel", "outbox", ["channel", "urgency"])

    op.create_table(
        "recipients",
        sa.Column("id", sa.String(16), primary_key=True),
        sa.Column("site", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(64), nullable=False),
        sa.Column("service", sa.String(16), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("lowest_grade", sa.SmallInteger(), nullable=False),
        sa.Column("faults", sa.Boolean(), nullable=False),
        if_not_exists=True,
        **_MYSQL,
    )
    op.create_table(
        "channel_states",
        sa.Column("channel", sa.String(16), primary_key=True),
        sa.Column("problem", sa.Text()),
        sa.Column("failing_since_ms", sa.BigInteger()),
        sa.Column("delivered_ms", sa.BigInteger()),
        if_not_exists=True,
        **_MYSQL,
    )


def _describe_waiting_messages() -> None:
    connection = op.get_bind()
    sites = {row.id: row.number for row in connection.execute(sa.text("SELECT id, number FROM sites"))}
    described = []
    for row in connection.execute(sa.text("SELECT id, body FROM outbox WHERE alarm = 0")).all():
        message = json.loads(row.body)
        alarm, handled = message["data"], message["type"] in ("alarm.acknowledged", "alarm.closed")
        urgency = 0 if handled else _GRADES.index(alarm["grade"])
        described.append(
            {"id": row.id, "site": sites[alarm["site"]], "alarm": alarm["id"], "urgency": urgency}
        )
    if described:
        statement = "UPDATE outbox SET site = :site, alarm = :alarm, urgency = :urgency WHERE id = :id"
        connection.execute(sa.text(statement), described)
