"""Shorthand for the schema, alike on SQLite and MySQL."""

from typing import Any

from sqlalchemy import Column, Integer, LargeBinary, MetaData, Table
from sqlalchemy.dialects.mysql import LONGBLOB
from sqlalchemy.sql.schema import SchemaItem
from sqlalchemy.types import TypeEngine

metadata = MetaData()

BLOB = LargeBinary().with_variant(LONGBLOB(), "mysql", "mariadb")

_Type = TypeEngine[Any] | type[TypeEngine[Any]]


def table(name: str, *items: SchemaItem, **options: Any) -> Table:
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


def serial(name: str) -> Column[int]:
    return Column(name, Integer, primary_key=True)


def key(name: str, kind: _Type = Integer) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def needed(name: str, kind: _Type, unique: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=False, unique=unique)


def defaulted(name: str, kind: _Type, default: int = 0) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=str(default))
