"""People who sign in with a name and a password. There is no default user."""

from functools import cache

from pwdlib import PasswordHash
from sqlalchemy import Connection, delete, insert, select, update

from downwind.accounts import tokens
from downwind.accounts.roles import Role
from downwind.accounts.secrets import new_token
from downwind.accounts.tokens import Person
from downwind.errors import ConflictError, NotFoundError
from downwind.storage.ledger import Transaction
from downwind.storage.schema import users
from downwind_models.errors import InputError

SHORTEST_PASSWORD = 10
LONGEST_PASSWORD = 1024

_hasher = PasswordHash.recommended()


def hash_password(password: str) -> str:
    """Slow by design, so call it before taking the write lock."""
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(f"a password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters")
    return _hasher.hash(password)


def create(transaction: Transaction, name: str, role: Role, password_hash: str) -> None:
    if not (0 < len(name) <= 64 and name.isprintable() and name == name.strip()):
        raise InputError("a name is 1 to 64 printable characters, with no space at either end")
    if transaction.connection.scalar(select(users.c.name).where(users.c.name == name)):
        raise ConflictError(f"there is already a user {name!r}")
    transaction.connection.execute(
        insert(users), {"name": name, "role": role.value, "password_hash": password_hash}
    )


def set_password(transaction: Transaction, name: str, password_hash: str) -> None:
    changed = transaction.connection.execute(
        update(users).where(users.c.name == name), {"password_hash": password_hash}
    )
    _signed_out(transaction, name, changed.rowcount)


def remove(transaction: Transaction, name: str) -> None:
    _signed_out(
        transaction, name, transaction.connection.execute(delete(users).where(users.c.name == name)).rowcount
    )


def listing(connection: Connection) -> list[Person]:
    return [
        Person(row.name, Role(row.role)) for row in connection.execute(select(users).order_by(users.c.name))
    ]


def check(connection: Connection, name: str, password: str) -> Person | None:
    row = connection.execute(select(users).where(users.c.name == name)).first()
    # An unknown name takes as long as a wrong password, so that names cannot be found by timing.
    matches = _hasher.verify(password, row.password_hash if row else _decoy())
    return Person(row.name, Role(row.role)) if row and matches else None


def _signed_out(transaction: Transaction, name: str, rows_changed: int) -> None:
    if not rows_changed:
        raise NotFoundError(f"there is no user {name!r}")
    tokens.sign_out_user(transaction, name)


@cache
def _decoy() -> str:
    return _hasher.hash(new_token())
