"""Every error is answered as `application/problem+json`."""

from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from downwind.errors import ConflictError, NotFoundError
from downwind.storage.database import OUTAGES
from downwind_models.errors import InputError

_STATUS_OF = {NotFoundError: 404, ConflictError: 409}


def answer_errors(app: FastAPI) -> None:
    async def handler(request: Request, error: Exception) -> JSONResponse:
        return answer_error(request, error)

    for kind in (HTTPException, RequestValidationError, InputError, *OUTAGES, Exception):
        app.add_exception_handler(kind, handler)


def answer_error(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        return problem(422, describe(error))
    if isinstance(error, InputError):
        return problem(_STATUS_OF.get(type(error), 422), str(error))
    if isinstance(error, OUTAGES):
        return problem(503, "the database is not answering; try again", {"Retry-After": "2"})
    return problem(500, "a fault in Downwind; the server's log has the details")


def busy() -> HTTPException:
    return HTTPException(503, "the server is busy with other large answers; try again", {"Retry-After": "10"})


def problem(status: int, detail: str, headers: dict[str, str] | None = None, **more: object) -> JSONResponse:
    body = {
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail.encode(errors="replace").decode(),
    }
    return JSONResponse(body | more, status, headers, "application/problem+json")


def describe(error: RequestValidationError | ValidationError) -> str:
    """Each wrong field by name."""
    return "; ".join(
        f"{'.'.join(str(part) for part in one['loc'] if part not in ('body', 'query', 'path')) or 'body'}: "
        + one["msg"].removeprefix("Value error, ")
        for one in error.errors()[:10]
    )
