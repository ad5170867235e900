"""Readings over HTTP."""

import asyncio

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from downwind.api.common import Pipe
from downwind.api.guard import READINGS_PATH, bearer, unauthorised
from downwind.api.problems import problem
from downwind.ingest.decode import read_json
from downwind.ingest.listener import ALLOWANCE_BYTES
from downwind.ingest.reading import NOT_STORED, Decoded, Way

router = APIRouter(tags=["ingest"])

COMMIT_WAIT_S = 20
_BODY = {"required": True, "content": {"application/json": {"schema": {"type": ["object", "array"]}}}}


@router.post(READINGS_PATH, openapi_extra={"requestBody": _BODY})
async def post_readings(request: Request, pipeline: Pipe) -> Response:
    """One reading or an array of them, with the device's own token. The answer comes after the commit."""
    token = bearer(request) or ""
    terminal = pipeline.terminal_by_token(token)
    if terminal is None:
        raise unauthorised("send the device's token as Authorization: Bearer")
    body = await request.body()
    decoded = Decoded(delayed_since_ms=pipeline.now_ms())
    try:
        async with asyncio.timeout(COMMIT_WAIT_S):
            if len(body) > ALLOWANCE_BYTES or pipeline.has_backlog(terminal):
                turn = asyncio.Event()
                pipeline.on_room(turn.set)
                await turn.wait()
            terminal = pipeline.terminal_by_token(token)
            if terminal is None:
                raise unauthorised("the device's token was revoked")
            read_json(body, terminal, decoded)
            stored = await pipeline.store(terminal, Way.HTTP, decoded)
    except TimeoutError:
        raise HTTPException(
            503, "not stored yet; send it again, and it will be stored once", {"Retry-After": "2"}
        ) from None
    if stored is None:
        raise HTTPException(500, NOT_STORED)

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
