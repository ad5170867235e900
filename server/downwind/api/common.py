"""What routes ask for, and the shapes that they share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from fastapi import Depends, HTTPException, Query, Request, Response
from pydantic import AwareDatetime, BaseModel, BeforeValidator, ValidationError
from sqlalchemy import Connection

from downwind.accounts.roles import Role
from downwind.accounts.tokens import Person
from downwind.api.problems import describe
from downwind.clock import DAWN_MS, DUSK_MS, to_ms
from downwind.directory import Directory
from downwind.ingest.pipeline import Pipeline
from downwind.storage.database import Database
from downwind.storage.ledger import read_ledger
from downwind_models.errors import InputError

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


class Items(BaseModel, Generic[T]):
    items: list[T]


def from_app(name: str) -> Any:
    """A dependency on one of the parts that the server gave the application."""

    async def part(request: Request) -> object:
        return getattr(request.app.state, name)

    return Depends(part)


def needs(role: Role) -> Any:
    async def person(request: Request) -> Person:
        who: Person = request.state.person
        if not who.role.covers(role):
            raise HTTPException(
                403, f"this needs the role {role.value}, and {who.name} is a {who.role.value}"
            )
        return who

    return Depends(person)


@dataclass(frozen=True)
class Reader:
    database: Database
    pipeline: Pipeline

    @contextmanager
    def open(self) -> Iterator[tuple[Connection, Directory]]:
        """A consistent view, with a directory that knows every site and device in it."""
        with self.database.read() as connection:
            yield connection, self.pipeline.directory.at(connection, read_ledger(connection)[1])


class Period(NamedTuple):
    """From `from_ms` up to but not including `to_ms`."""

    from_ms: int
    to_ms: int

    @property
    def is_open(self) -> bool:
        return self == (DAWN_MS, DUSK_MS)

    def ending(self, now_ms: int, span_ms: int) -> "Period":
        """With an open end at now, and an open start `span_ms` before the end."""
        to_ms = now_ms + 1 if self.to_ms == DUSK_MS else self.to_ms
        return Period(to_ms - span_ms if self.from_ms == DAWN_MS else self.from_ms, to_ms)


def _mend_offset(text: object) -> object:
    """A plus sign that was not escaped in a URL arrives as a space."""
    if isinstance(text, str) and len(text) > 19 and text[-6] == " ":
        return f"{text[:-6]}+{text[-5:]}"
    return text


_Moment = Annotated[AwareDatetime, BeforeValidator(_mend_offset)]


async def _period(
    start: Annotated[_Moment | None, Query(alias="from", description="RFC 3339, included")] = None,
    end: Annotated[_Moment | None, Query(alias="to", description="RFC 3339, included")] = None,
) -> Period:
    if start and end and start > end:
        raise InputError("from is later than to")

    def within(moment: datetime) -> int:
        return min(max(to_ms(moment), DAWN_MS + 1), DUSK_MS - 2)

    return Period(within(start) if start else DAWN_MS, within(end) + 1 if end else DUSK_MS)


def patched(current: M, changes: dict[str, Any]) -> M:
    """A JSON merge patch (RFC 7396): objects merge, and null puts a setting back to its default."""

    def merged(old: Any, new: Any) -> Any:
        if not isinstance(new, dict):
            return new
        old = old if isinstance(old, dict) else {}
        both = old | {key: merged(old.get(key), value) for key, value in new.items()}
        return {key: value for key, value in both.items() if value is not None}

    try:
        return current.model_validate(merged(current.model_dump(mode="json"), changes))
    except ValidationError as error:
        raise InputError(describe(error)) from None


def json_text(text: str, media_type: str = "application/json") -> Response:
    return Response(text, media_type=media_type)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


Db = Annotated[Database, from_app("database")]
Pipe = Annotated[Pipeline, from_app("pipeline")]
Reads = Annotated[Reader, from_app("reader")]
When = Annotated[Period, Depends(_period)]
Operator = Annotated[Person, needs(Role.OPERATOR)]
ADMIN = [needs(Role.ADMIN)]
