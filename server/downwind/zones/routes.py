"""The hazard map."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from downwind.api.common import Reads, When, json_text
from downwind.clock import now_ms
from downwind.zones import picture

router = APIRouter(prefix="/api/v1/sites/{site}", tags=["zones"])

Height = Annotated[float, Query(ge=0, le=10_000, description="Above ground; selects the band that holds it")]


@router.get("/zones")
def get_zones(site: str, period: When, reader: Reads, height_m: Height | None = None) -> Response:
    """The picture of now, or with `from` or `to` that of a period. Ground with no polygon is unknown."""
    with reader.open() as (connection, directory):
        found, now = directory.site(site), now_ms()
        if period.is_open:
            judged = picture.now(connection, found, directory, now)
        else:
            judged = picture.period(connection, found, directory, *period)
    features = picture.features(picture.at_height(judged, found, height_m), found, directory, now)
    return json_text(f'{{"type":"FeatureCollection","features":{features}}}', "application/geo+json")
