"""Recipients of alarms, and the order of their messages."""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    pass
