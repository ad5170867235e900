"""The hazard map."""

from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.responses import StreamingResponse

from downwind.api.common import Reads, When, json_text
from downwind.arrays import Records
from downwind.clock import now_ms
from downwind.directory import Directory
from downwind.errors import NotFoundError
from downwind.sites.site import Site
from downwind.zones import evidence, looks, one_gas, picture, verdicts
from downwind.zones.summary import CELL_SHIFT
from downwind_models.gas.gases import GasId

router = APIRouter(prefix="/api/v1/sites/{site}", tags=["zones"])

Height = Annotated[float, Query(ge=0, le=10_000, description="Above ground; selects the band that holds it")]
Gas = Annotated[GasId, Query(description="Hazards are this gas's alone; safe still covers all the site's")]

_GEOJSON = "application/geo+json"


@dataclass(frozen=True)
class _Evidence:
    """What a request's zones are judged from. `now_ms` is None for a period."""

    site: Site
    directory: Directory
    summary: Records
    now_ms: int | None
    gas: GasId | None

    def judged(self) -> Records:
        return verdicts.judge(self.summary, self.site, self.now_ms)

    def narrowed(self, cells: Records) -> Records:
        return one_gas.narrow(cells, self.summary, self.site, self.now_ms, self.gas) if self.gas else cells


def _evidence(site: str, period: When, reader: Reads, gas: Gas | None = None) -> _Evidence:
    with reader.open() as (connection, directory):
        found, now = directory.site(site), now_ms()
        if period.is_open:
            return _Evidence(found, directory, evidence.of_now(connection, found, directory, now), now, gas)
        return _Evidence(
            found, directory, evidence.of_period(connection, found, directory, *period), None, gas
        )


Asked = Annotated[_Evidence, Depends(_evidence)]


@router.get("/zones")
def get_zones(asked: Asked, height_m: Height | None = None) -> Response:
    """The picture of now, or with `from` or `to` that of a period. Ground with no polygon is unknown."""
    cells = asked.narrowed(picture.at_height(asked.judged(), asked.site, height_m))
    adrift = picture.unplaced_hazards(
        asked.summary, asked.site, asked.directory, now_ms(), of_period=asked.now_ms is None
    )
    chunks = picture.collection(
        cells, asked.site, asked.directory, now_ms(), asked.gas, unplaced=adrift.to_dicts()
    )
    return StreamingResponse(chunks, media_type=_GEOJSON)


@router.get("/zones/looks")
def get_looks(asked: Asked) -> Response:
    """Every band's map as compact columns, for drawing."""
    cells = asked.narrowed(verdicts.in_each_band(asked.judged(), asked.site))
    return json_text(looks.columns(looks.of(cells), asked.site))


@router.get("/zones/{zone}")
def get_zone(asked: Asked, zone: Annotated[int, Path(ge=0, lt=2**53)]) -> Response:
    """One feature, by its `id`."""
    cell, band = divmod(zone, 16)
    key = asked.summary["key"]
    asked = replace(asked, summary=asked.summary.compress((key >> CELL_SHIFT == cell) | (key < 0)))
    cells = verdicts.in_band(asked.judged(), band)
    if not len(cells):
        raise NotFoundError(f"nothing was measured in the zone {zone}")
    features = picture.features(asked.narrowed(cells), asked.site, asked.directory, now_ms(), asked.gas)
    return json_text(features[1:-1], _GEOJSON)
