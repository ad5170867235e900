"""A site's live estimate."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from downwind.api.common import Reads, json_text
from downwind.estimates.answer import Answer, answer
from downwind.estimates.turns import Turns
from downwind.jobs.view import Jobs
from downwind_models.gas.gases import GasId
from downwind_models.plugin import GEOJSON

router = APIRouter(prefix="/api/v1/sites/{site}", tags=["estimates"])

_TURNS = Turns()


@router.get("/estimate", response_model=Answer)
async def get_estimate(
    site: str,
    reader: Reads,
    runner: Jobs,
    request: Request,
    height_m: Annotated[float, Query(ge=0, le=10_000, description="Selects the nearest layer")] = 1.5,
    gas: Annotated[GasId | None, Query(description="Shows the hazards of this gas alone")] = None,
) -> Response:
    """Zones between the flight lines, the likely sources, and where to fly next. None of it is measured."""

    def work() -> str:
        with reader.open() as (connection, directory):
            found = directory.site(site)
            if not request.app.state.listening.settings.estimates:
                return Answer(message="Estimates are turned off (DOWNWIND_ESTIMATES).").model_dump_json()
            return answer(runner, connection, directory, found, height_m, gas).model_dump_json()

    return json_text(await _TURNS.take((site, height_m, gas), work), GEOJSON)
