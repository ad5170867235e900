"""Every table. Times are Unix milliseconds. A change here needs an Alembic revision."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    String,
    Table,
    Text,
)
from sqlalchemy.dialects.mysql import LONGBLOB
from sqlalchemy.sql.schema import SchemaItem
from sqlalchemy.types import TypeEngine

from downwind_models.gas.gases import GAS_IDS

metadata = MetaData()

SIDE_COLUMNS = (
    "seq",
    "lat",
    "lon",
    "height_m",
    "altitude_m",
    "temperature_c",
    "humidity_pct",
    "pressure_hpa",
    "wind_speed_ms",
    "wind_from_deg",
)

_Blob = LargeBinary().with_variant(LONGBLOB(), "mysql", "mariadb")
_Type = TypeEngine[Any] | type[TypeEngine[Any]]


def _table(name: str, *items: SchemaItem, **options: Any) -> Table:
    # A binary collation makes ids case-sensitive on MySQL, as they are on SQLite.
    return Table(
        name,
        metadata,
        *items,
        mysql_engine="InnoDB",
        mysql_charset="utf8mb4",
        mysql_collate="utf8mb4_bin",
        **options,
    )


def _serial(name: str) -> Column[int]:
    return Column(name, Integer, primary_key=True)


def _key(name: str, kind: _Type = Integer) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _needed(name: str, kind: _Type, unique: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=False, unique=unique)


# One row, locked by every writer. `head` is the latest change; `setup` the latest to a site or device.
# `installation` is random, and tells this database's session at a broker from another's.
ledger = _table(
    "ledger",
    _key("id"),
    _needed("head", BigInteger),
    _needed("setup", BigInteger),
    _needed("installation", String(16)),
)

changes = _table(
    "changes",
    _key("id", BigInteger),
    _key("site"),
    _key("kind", SmallInteger),
    _needed("time_ms", BigInteger),
    Column("first_minute", Integer),
    Column("last_minute", Integer),
    _needed("readings", Integer),
)

# `backlog` holds the minutes that wait to be graded again.
sites = _table(
    "sites",
    _serial("number"),
    _needed("id", String(64), unique=True),
    _needed("settings", JSON),
    _needed("earlier_networks", JSON),
    Column("backlog", JSON),
    _needed("changed", BigInteger),
)

devices = _table(
    "devices",
    _serial("number"),
    _needed("id", String(64), unique=True),
    _needed("site", Integer),
    _needed("settings", JSON),
    Column("token_hash", String(64)),
    Column("hj212_password_hash", String(64)),
    _needed("changed", BigInteger),
)

device_states = _table(
    "device_states",
    _key("device"),
    _needed("newest_ms", BigInteger),
    _needed("latest_ms", BigInteger),
    _needed("heard_ms", BigInteger),
    _needed("interval_ms", BigInteger),
    _needed("ways", Integer),
    _needed("landed", SmallInteger),
    _needed("missed", SmallInteger),
)

device_problems = _table(
    "device_problems",
    _key("device"),
    _key("digest", BigInteger),
    _needed("time_ms", BigInteger),
    _needed("way", SmallInteger),
    _needed("reason", Text),
    _needed("message", Text),
    _needed("stored", Boolean),
    _needed("count", BigInteger),
)

# As text, since MySQL's JSON type would reorder the groups.
limit_sets = _table("limit_sets", _key("id", String(32)), _needed("definition", Text))

networks = _table(
    "networks",
    _key("id", String(64)),
    _needed("name", String(200)),
    _needed("file", _Blob),
    _needed("made_by", String(64)),
    _needed("made_ms", BigInteger),
)

# What graded a reading.
models = _table("models", _key("number"), _needed("limits", String(64)), _needed("version", String(64)))

# Clustered by site and time, with no second index: the key is also the reading's identity.
readings = _table(
    "readings",
    _key("site"),
    _key("time_ms", BigInteger),
    _key("device"),
    _key("digest", BigInteger),
    _needed("received_ms", BigInteger),
    Column("sent_ms", BigInteger),
    *(Column(name, BigInteger if name == "seq" else Double) for name in SIDE_COLUMNS),
    *(Column(gas, Double) for gas in GAS_IDS),
    *(
        Column(name, Integer, nullable=False, server_default="0")
        for name in ("units", "sent_statuses", "statuses")
    ),
    *(Column(name, SmallInteger, nullable=False, server_default="0") for name in ("way", "flags", "grade")),
    _needed("memberships", Integer),
    _needed("model", Integer),
    sqlite_with_rowid=False,
)

# Identities that the key of `readings` cannot find: readings placed at their arrival for want of a good
# clock, and copies that came another way than the stored `twin` (-1 if there is none).
aliases = _table(
    "aliases",
    _key("identity", BigInteger),
    _needed("device", Integer),
    _needed("time_ms", BigInteger),
    _needed("twin", BigInteger),
    Index("aliases_by_time", "device", "time_ms"),
)

track_parts = _table(
    "track_parts",
    _key("site"),
    _key("minute"),
    _key("change_id", BigInteger),
    _needed("readings", Integer),
    _needed("warning", SmallInteger),
    _needed("data", _Blob),
)

rollups = _table(
    "rollups",
    _key("site"),
    _key("kind", SmallInteger),
    _key("level", SmallInteger),
    _key("slot"),
    _key("piece", SmallInteger),
    _needed("change_id", BigInteger),
    _needed("data", _Blob),
)

stale_rollups = _table(
    "stale_rollups",
    _key("site"),
    _key("level", SmallInteger),
    _key("slot"),
    _needed("change_id", BigInteger),
    _needed("time_ms", BigInteger),
)

alarms = _table(
    "alarms",
    _serial("id"),
    _needed("site", Integer),
    _needed("kind", String(16)),
    _needed("state", String(16)),
    _needed("grade", SmallInteger),
    Column("gas", String(8)),
    _needed("device", Integer),
    _needed("reason", Text),
    *(Column(name, Double) for name in ("value_ppm", "lat", "lon", "height_m")),
    *(_needed(name, BigInteger) for name in ("measured_ms", "received_ms", "opened_ms", "last_seen_ms")),
    Column("acknowledged_ms", BigInteger),
    Column("acknowledged_by", String(64)),
    Column("acknowledged_reason", Text),
    Column("closed_ms", BigInteger),
    Column("closed_by", String(64)),
    Column("closed_reason", Text),
    Index("alarms_by_state", "state", "site"),
)

outbox = _table(
    "outbox",
    _serial("id"),
    _needed("channel", String(16)),
    _needed("message_id", String(32)),
    _needed("body", Text),
    _needed("made_ms", BigInteger),
    _needed("due_ms", BigInteger),
    _needed("attempts", Integer),
)

users = _table(
    "users", _key("name", String(64)), _needed("role", String(16)), _needed("password_hash", String(255))
)

# API tokens, and the cookies of browsers that are signed in. A cookie dies with its `parent` token.
tokens = _table(
    "tokens",
    _serial("id"),
    _needed("hash", String(64), unique=True),
    _needed("kind", String(16)),
    _needed("name", String(64)),
    _needed("role", String(16)),
    _needed("made_ms", BigInteger),
    Column("expires_ms", BigInteger),
    Column("parent", Integer),
)

# `request` is JSON as bytes, since MySQL's JSON type would reorder the keys of a model's inputs.
jobs = _table(
    "jobs",
    _serial("number"),
    _needed("id", String(32), unique=True),
    _needed("kind", String(128)),
    Column("series", String(128)),
    _needed("owner", String(64)),
    _needed("request", _Blob),
    _needed("status", String(16)),
    _needed("message", Text),
    _needed("progress", SmallInteger),
    _needed("attempts", SmallInteger),
    Column("lease", String(16)),
    _needed("refused", Boolean),
    Column("example", Boolean, nullable=False, default=False),
    Column("input_files", JSON, nullable=False, default=[]),
    _needed("files", JSON),
    _needed("created_ms", BigInteger),
    Column("started_ms", BigInteger),
    Column("finished_ms", BigInteger),
    _needed("updated_ms", BigInteger),
    Index("jobs_by_status", "status"),
    Index("jobs_by_series", "series"),
)

# Who changed what.
audit = _table(
    "audit",
    _serial("id"),
    _needed("time_ms", BigInteger),
    _needed("who", String(64)),
    _needed("action", String(64)),
    _needed("subject", String(255)),
    _needed("detail", JSON),
)

# An uploaded base map's bytes are in the data folder.
base_maps = _table(
    "base_maps",
    _key("id", String(32)),
    _needed("site", Integer),
    _needed("kind", String(16)),
    _needed("settings", JSON),
    _needed("made_ms", BigInteger),
)
