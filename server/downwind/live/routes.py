"""The stream that keeps a browser up to date."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from downwind.api.common import Reads, from_app
from downwind.api.guard import identify
from downwind.live.events import Listener
from downwind.live.hub import Hub
from downwind.storage.database import OUTAGES, Database
from downwind.zones.routes import Height

router = APIRouter(prefix="/api/v1/sites/{site}", tags=["live"])

MOST_STREAMS = 500
_CHECK_SIGN_IN_S = 5.0


@router.get("/stream", response_class=StreamingResponse)
def stream(
    site: str,
    request: Request,
    reader: Reads,
    hub: Annotated[Hub, from_app("hub")],
    height_m: Height = 1.5,
    last_event_id: Annotated[int | None, Header()] = None,
) -> Response:
    """Server-sent events: `zones`, `readings`, `alarms`, `devices`, `site`, `reset` and `ping`."""
    with reader.open() as (_, directory):
        number = directory.site(site).number

    async def events() -> AsyncIterator[bytes]:
        with hub.listen(number, height_m, last_event_id) as listener:
            watching = asyncio.create_task(_end_when_signed_out(reader.database, request, listener))
            try:
                async for event in listener:
                    yield event
            finally:
                watching.cancel()

    if hub.listeners >= MOST_STREAMS:
        raise HTTPException(503, f"{MOST_STREAMS} streams are open, which is the limit")
    return StreamingResponse(events(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


async def _end_when_signed_out(database: Database, request: Request, listener: Listener) -> None:
    try:
        await asyncio.sleep(_CHECK_SIGN_IN_S)
        while await asyncio.to_thread(identify, database, request):
            await asyncio.sleep(_CHECK_SIGN_IN_S)
    except OUTAGES:
        pass
    listener.close()
