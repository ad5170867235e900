"""The lease that lets one server work at a time."""

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    pass
