"""Readings over HTTP."""

import asyncio

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from downwind.api.common import Pipe
from downwind.api.guard import READINGS_PATH, TELEMETRY_PATH, bearer, unauthorised
from downwind.api.problems import problem
from downwind.devices.terminal import Terminal
from downwind.ingest.decode import as_part, read_json
from downwind.ingest.listener import ALLOWANCE_BYTES
from downwind.ingest.pipeline import Pipeline
from downwind.ingest.reading import NOT_STORED, Decoded, Way

router = APIRouter(tags=["ingest"])

COMMIT_WAIT_S = 20
_BODY = {"required": True, "content": {"application/json": {"schema": {"type": ["object", "array"]}}}}


@router.post(READINGS_PATH, openapi_extra={"requestBody": _BODY})
async def post_readings(request: Request, pipeline: Pipe) -> Response:
    """One reading or an array of them, with the device's own token. The answer comes after the commit."""
    token = bearer(request) or ""
    if pipeline.terminal_by_token(token) is None:
        raise unauthorised("send the device's token as Authorization: Bearer")
    return await _take(await request.body(), token, pipeline, thingsboard=False)


@router.post(TELEMETRY_PATH, openapi_extra={"requestBody": _BODY, "security": []})
async def post_telemetry(token: str, request: Request, pipeline: Pipe) -> Response:
    """ThingsBoard's way to send readings, with the device's token in the path."""
    if pipeline.terminal_by_token(token) is None:
        raise unauthorised("wrong or missing token")
    return await _take(await request.body(), token, pipeline, thingsboard=True)


async def _take(body: bytes, token: str, pipeline: Pipeline, *, thingsboard: bool) -> Response:
    decoded = Decoded(delayed_since_ms=pipeline.now_ms())
    try:
        async with asyncio.timeout(COMMIT_WAIT_S):
            if len(body) > ALLOWANCE_BYTES or pipeline.has_backlog(_holder(token, pipeline)):
                turn = asyncio.Event()
                pipeline.on_room(turn.set)
                await turn.wait()
            terminal = _holder(token, pipeline)
            if thingsboard and (part := as_part(body, terminal)):
                told: asyncio.Queue[bool] = asyncio.Queue()
                pipeline.http_joiner.add(
                    terminal, Way.HTTP, part, told.put_nowait, delayed_since_ms=decoded.delayed_since_ms
                )
                return JSONResponse({}) if await told.get() else problem(500, NOT_STORED)
            read_json(body, terminal, decoded, thingsboard=thingsboard)
            stored = await pipeline.store(terminal, Way.HTTP, decoded)
    except TimeoutError:
        raise HTTPException(
            503, "not stored yet; send it again, and it will be stored once", {"Retry-After": "2"}
        ) from None
    return problem(500, NOT_STORED) if stored is None else _counts(decoded, stored)


def _holder(token: str, pipeline: Pipeline) -> Terminal:
    terminal = pipeline.terminal_by_token(token)
    if terminal is None:
        raise unauthorised("the device's token was revoked")
    return terminal


def _counts(decoded: Decoded, stored: int) -> Response:
    listed = [(one.stored, {"index": one.position, "reason": one.reason}) for one in decoded.problems]
    answer = {
        "stored": stored,
        "duplicates": len(decoded.readings) - stored,
        "rejected": [entry for was_stored, entry in listed if not was_stored],
    }
    if warnings := [entry for was_stored, entry in listed if was_stored]:
        answer["warnings"] = warnings
    if decoded.problems and decoded.problems[0].position is None:
        return problem(400, decoded.problems[0].reason, None, **answer)
    return JSONResponse(answer)
