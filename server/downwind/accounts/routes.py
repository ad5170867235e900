"""Signing in and out, and API tokens."""

import asyncio
import math
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from downwind.accounts import tokens, users
from downwind.accounts.roles import Role
from downwind.accounts.tokens import COOKIE_MS, Person, TokenView
from downwind.api.common import ADMIN, Db, Items, Tries, address_of, from_app
from downwind.api.guard import COOKIE, identify, refuse_other_origins, unauthorised
from downwind.clock import now_ms
from downwind.fields import Strict
from downwind.storage.database import Database

router = APIRouter(tags=["accounts"])


class SignIn(Strict):
    """A name with its password, or an API token."""

    name: str = Field("", max_length=64)
    password: str = Field("", max_length=users.LONGEST_PASSWORD)
    token: str | None = Field(None, max_length=200)


class Session(BaseModel):
    name: str
    role: Role


class NewToken(Strict):
    role: Role
    name: str | None = None


@router.get("/api/v1/session")
def session(request: Request, database: Db) -> Session | None:
    person = identify(database, request)
    return Session(name=person.name, role=person.role) if person else None


@router.post("/api/v1/session")
async def sign_in(
    body: SignIn,
    request: Request,
    response: Response,
    database: Db,
    throttle: Tries,
    one_at_a_time: Annotated[asyncio.Lock, from_app("sign_in_lock")],
) -> Session:
    def check() -> Person | None:
        with database.read() as connection:
            if body.token is not None:
                return tokens.holder(connection, "api", body.token.strip(), now_ms())
            return users.check(connection, body.name, body.password)

    who = address_of(request), f"user {body.name}"
    # The lock makes parallel guesses wait their turn, and bounds the hash's memory.
    async with one_at_a_time:
        if delay_s := math.ceil(throttle.delay_s(*who)):
            raise HTTPException(
                429, f"too many failed sign-ins; wait {delay_s} s", {"Retry-After": str(delay_s)}
            )
        person = await asyncio.to_thread(check)
        if person is None:
            throttle.failed(*who)
            raise unauthorised(
                "that token is not known" if body.token is not None else "wrong name or password"
            )
        throttle.succeeded(*who)
    await asyncio.to_thread(_set_cookie, database, person, request, response)
    return Session(name=person.name, role=person.role)


@router.delete("/api/v1/session", status_code=204)
def sign_out(request: Request, response: Response, database: Db) -> None:
    refuse_other_origins(request)
    if secret := request.cookies.get(COOKIE):
        with database.write() as transaction:
            tokens.give_back(transaction, secret)
    response.delete_cookie(COOKIE)


@router.get("/signin", include_in_schema=False)
def follow_link(request: Request, database: Db, code: str = "") -> Response:
    """The link that `downwind demo` prints."""
    response = RedirectResponse("/", 303)
    with database.read() as connection:
        person = tokens.holder(connection, "link", code, now_ms())
    if person:
        _set_cookie(database, person, request, response)
    return response


@router.get("/api/v1/tokens", dependencies=ADMIN)
def list_tokens(database: Db) -> Items[TokenView]:
    with database.read() as connection:
        return Items(items=tokens.listing(connection))


@router.post("/api/v1/tokens", dependencies=ADMIN, status_code=201)
def create_token(body: NewToken, database: Db) -> dict[str, str]:
    with database.write() as transaction:
        return {"token": tokens.issue(transaction, "api", body.name, body.role, now_ms())}


@router.delete("/api/v1/tokens/{token_id}", dependencies=ADMIN, status_code=204)
def revoke_token(token_id: Annotated[int, Path(ge=0, lt=2**31)], database: Db) -> None:
    with database.write() as transaction:
        tokens.revoke(transaction, token_id)


def _set_cookie(database: Database, person: Person, request: Request, response: Response) -> None:
    with database.write() as transaction:
        secret = tokens.issue(transaction, "cookie", person.name, person.role, now_ms(), person.token_id)
    secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, secret, COOKIE_MS // 1000, httponly=True, samesite="lax", secure=secure)
