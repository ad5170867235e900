"""The HTTP application: each feature's routes, and the page."""

import asyncio
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from downwind.accounts import routes as accounts
from downwind.accounts.throttle import Throttle
from downwind.alarms import routes as alarms
from downwind.alarms.delivery import routes as delivery
from downwind.api import status
from downwind.api.common import Editor
from downwind.api.guard import Guard
from downwind.api.problems import answer_errors
from downwind.audit import routes as audit
from downwind.basemaps import routes as basemaps
from downwind.devices import routes as devices
from downwind.estimates import routes as estimates
from downwind.flights import routes as flights
from downwind.grading import routes as grading
from downwind.ingest import routes as ingest
from downwind.ingest.pipeline import Pipeline
from downwind.jobs import ogc
from downwind.jobs import routes as jobs
from downwind.jobs.runner import Runner
from downwind.live import routes as live
from downwind.live.hub import Hub
from downwind.readings import routes as readings
from downwind.reports import routes as reports
from downwind.sites import routes as sites
from downwind.storage.database import Database
from downwind.zones import routes as zones

_PAGE = Path(__file__).with_name("page")
_FEATURES = (
    ingest,
    status,
    accounts,
    audit,
    sites,
    devices,
    grading,
    readings,
    zones,
    estimates,
    flights,
    basemaps,
    alarms,
    delivery,
    live,
    reports,
    jobs,
    ogc,
)


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """The guard checks tokens before any route is reached, so FastAPI does not know of them."""
        description = super().openapi()
        description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return description | {"security": [{"token": []}]}


def create_app(
    database: Database,
    pipeline: Pipeline,
    hub: Hub,
    throttle: Throttle,
    listening: status.Listening,
    runner: Runner,
) -> FastAPI:
    # The interactive docs would load scripts from the internet.
    app = _App(title="Downwind", version=version("downwind"), docs_url=None, redoc_url=None)
    app.state.database, app.state.pipeline, app.state.reader = database, pipeline, Editor(database, pipeline)
    app.state.hub, app.state.throttle, app.state.listening = hub, throttle, listening
    app.state.sign_in_lock, app.state.runner = asyncio.Lock(), runner
    app.add_middleware(Guard, database=database)
    answer_errors(app)
    ogc.answer_errors(app)
    for feature in _FEATURES:
        app.include_router(feature.router)
    app.mount("/assets", StaticFiles(directory=_PAGE / "assets", check_dir=False))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html")

    return app
