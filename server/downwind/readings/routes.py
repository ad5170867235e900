"""A site's history."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from downwind.api.common import Reads, When, attachment, json_text
from downwind.clock import AHEAD_MS, MINUTE_MS, now_ms
from downwind.fields import GradeName
from downwind.period import Period
from downwind.readings import export, history, present, series
from downwind.readings.history import Cursor, Selection
from downwind_models.gas.grades import GRADE_NAMES

router = APIRouter(prefix="/api/v1/sites/{site}", tags=["readings"])

_RECENT_MS = 15 * MINUTE_MS


def _selection(
    site: str, period: When, reader: Reads, device: str | None = None, min_grade: GradeName = "safe"
) -> Selection:
    with reader.open() as (_, directory):
        number = directory.terminal(device).number if device else None
        return Selection(directory.site(site), *period, number, GRADE_NAMES.index(min_grade))


def _recent(site: str, period: When, reader: Reads, device: str | None = None) -> Selection:
    """By default the last 15 minutes."""
    recent = period.ending(now_ms(), _RECENT_MS)
    to_ms = recent.to_ms + AHEAD_MS * (recent.to_ms != period.to_ms)
    return _selection(site, Period(recent.from_ms, max(to_ms, recent.from_ms + 1)), reader, device)


Wanted = Annotated[Selection, Depends(_selection)]
Recent = Annotated[Selection, Depends(_recent)]


@router.get("/readings")
def list_readings(
    wanted: Wanted,
    reader: Reads,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    cursor: str | None = None,
) -> Response:
    """Newest first. Pass a page's `next` as `cursor` for the page after it."""
    with reader.open() as (connection, directory):
        within = history.windows(connection, wanted, directory)
        rows = history.page(
            connection, wanted, within, Cursor.parse(cursor) if cursor else None, limit + 1, newest_first=True
        )
        frame = present.full(rows[:limit], wanted.site, directory, history.model_versions(connection))
    following = f'"{Cursor.after(rows[:limit])}"' if len(rows) > limit else "null"
    return json_text(f'{{"items":{frame.write_json()},"next":{following}}}')


@router.get("/readings.csv", response_class=StreamingResponse)
def export_csv(wanted: Wanted, reader: Reads) -> Response:
    """Oldest first, with times in the site's zone."""
    headers = attachment(f"{wanted.site.id}-readings.csv")
    return StreamingResponse(export.as_csv(reader.open, wanted), 200, headers, "text/csv")


@router.get("/readings.geojson", response_class=StreamingResponse)
def export_geojson(wanted: Wanted, reader: Reads) -> Response:
    headers = attachment(f"{wanted.site.id}-readings.geojson")
    return StreamingResponse(export.as_geojson(reader.open, wanted), 200, headers, "application/geo+json")


@router.get("/series")
def get_series(
    wanted: Recent, reader: Reads, points: Annotated[int, Query(ge=2, le=10_000)] = 1000
) -> Response:
    """Each gas's peak in each of about `points` steps. Steps with no reading are left out."""
    with reader.open() as (connection, directory):
        return json_text(msgspec.json.encode(series.peaks_by_step(connection, wanted, directory, points)))


@router.get("/tracks")
def get_tracks(wanted: Recent, reader: Reads) -> Response:
    with reader.open() as (connection, directory):
        return json_text(msgspec.json.encode({"items": series.flight_lines(connection, wanted, directory)}))
