"""The routes for a site's zones."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response

from downwind.base.arrays import Records
from downwind.base.clock import now_ms
from downwind.base.database.database import Database
from downwind.base.errors import NotFoundError
from downwind.base.http.downloads import SNAPSHOTS, Content, Download
from downwind.base.http.work_queue import WorkQueue
from downwind.base.period import Period
from downwind.features.hazard_map import downloads, one_gas_choice, styles
from downwind.features.hazard_map.one_gas_choice import ChosenGas
from downwind.features.hazard_map.schemas import ZoneCollection, ZoneFeature, ZoneStyles
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.routing.dependencies import Reader, Reads, When, json_text
from downwind.routing.descriptions import sends
from downwind.store.rollups.reader import Memo
from downwind.zones import evidence, moving_air, picture, verdicts
from downwind_models.gas.ids import GasId
from downwind_models.messages import tr
from downwind_models.plugin import GEOJSON

router = APIRouter(prefix="/api/v1/sites/{site}", tags=["zones"])

Height = Annotated[float, Query(ge=0, le=10_000, description="Above ground; selects the band that holds it")]

# The live map asks for single zones, which must not wait behind downloads.
_SINGLE_ZONES = WorkQueue(2)
_MOST_REMEMBERED_BYTES = 64 * 1024**2


@dataclass(frozen=True)
class _MapRequest:
    """The summary that a request's zones are judged from. `now_ms` is None for a period."""

    site: Site
    directory: Directory
    summary: Records
    weather: moving_air.Weather | None
    now_ms: int | None
    gas: GasId | None

    def judged(self) -> Records:
        return verdicts.judge(self.summary, self.site, self.now_ms, self.weather)

    def narrowed(self, cells: Records) -> Records:
        return one_gas_choice.narrowed(cells, self.summary, self.site, self.now_ms, self.gas)

    @property
    def described_gas(self) -> GasId | None:
        return self.gas and one_gas_choice.in_list(self.site, self.gas)


@lru_cache(maxsize=1)
def _memo_of_last_site(_database: Database, _site: int) -> Memo:
    """A client asks for one site again and again. Only `SNAPSHOTS` uses this, so one thread at a time."""
    return {}


def _read(
    site: str, period: Period, reader: Reader, gas: GasId | None, *, is_snapshot: bool = True
) -> _MapRequest:
    with reader.open() as (connection, directory):
        found, now = directory.site(site), now_ms()
        if period.is_open:
            memo = _memo_of_last_site(reader.database, found.number) if is_snapshot else None
            summary = evidence.of_now(connection, found, directory, now, memo)
            if memo and summary.nbytes > _MOST_REMEMBERED_BYTES:
                memo.clear()
        else:
            summary = evidence.of_period(connection, found, directory, *period)
        weather = moving_air.read(connection, found, summary, now, None if period.is_open else period)
    return _MapRequest(found, directory, summary, weather, now if period.is_open else None, gas)


@router.get("/zones", **sends(GEOJSON, model=ZoneCollection))
async def get_zones(
    site: str,
    period: When,
    reader: Reads,
    request: Request,
    gas: ChosenGas,
    height_m: Height | None = None,
) -> Response:
    """The map as it is now, or with `from` or `to` that of a period. Ground with no polygon is unknown."""

    def work() -> Content:
        asked = _read(site, period, reader, gas)
        cells = asked.narrowed(picture.at_height(asked.judged(), asked.site, height_m))
        unplaced = picture.unplaced_hazards(
            asked.summary, asked.site, asked.directory, now_ms(), of_period=asked.now_ms is None
        )
        chunks = partial(
            picture.collection,
            cells,
            asked.site,
            asked.directory,
            now_ms(),
            asked.described_gas,
            unplaced=unplaced.to_dicts(),
        )
        return downloads.in_chunks(cells, chunks)

    return Download(await SNAPSHOTS.answer(request, work), GEOJSON)


@router.get("/zones/looks", response_model=ZoneStyles)
async def get_looks(site: str, period: When, reader: Reads, request: Request, gas: ChosenGas) -> Response:
    """Every band's map as compact columns, for drawing."""

    def work() -> Content:
        asked = _read(site, period, reader, gas)
        cells = asked.narrowed(verdicts.in_each_band(asked.judged(), asked.site))
        return Content.whole(styles.columns(styles.of(cells), asked.site).encode())

    return Download(await SNAPSHOTS.answer(request, work), "application/json")


@router.get("/zones/{zone}", **sends(GEOJSON, model=ZoneFeature))
async def get_zone(
    site: str,
    zone: Annotated[int, Path(ge=0, lt=2**53)],
    period: When,
    reader: Reads,
    request: Request,
    gas: ChosenGas,
) -> Response:
    """One feature, by its `id`."""

    def work() -> str:
        cell, band = divmod(zone, 16)
        asked = _read(site, period, reader, gas, is_snapshot=False)
        judged = asked.judged()
        cells = verdicts.in_band(judged.compress(judged["cell"] == cell), band)
        if not len(cells):
            raise NotFoundError(tr("nothing was measured in the zone {zone}", zone=zone))
        cells = asked.narrowed(cells)
        return picture.features(cells, asked.site, asked.directory, now_ms(), asked.described_gas)[1:-1]

    return json_text(await _SINGLE_ZONES.answer(request, work), GEOJSON)
