"""A site's live estimate, and the gas models on a stored period."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import AwareDatetime, Field

from downwind.api.common import Operator, Reads, json_text
from downwind.clock import DAWN_MS, DUSK_MS, to_ms
from downwind.estimates.answer import Answer, answer
from downwind.estimates.turns import Turns
from downwind.fields import Strict
from downwind.jobs.view import Jobs, JobStatus, submitted
from downwind_models.errors import InputError
from downwind_models.gas.gases import GasId
from downwind_models.plugin import GEOJSON

router = APIRouter(prefix="/api/v1/sites/{site}", tags=["estimates"])

_TURNS = Turns()


class PeriodRun(Strict):
    model: Literal["gas-map", "gas-source"]
    start: AwareDatetime | None = Field(
        None, alias="from", description="Included; by default the first reading"
    )
    end: AwareDatetime | None = Field(None, alias="to", description="Included; by default the last")
    wind_from_deg: float | None = Field(None, ge=0, le=360, description="In place of the terminals' own")
    wind_speed_ms: float | None = Field(None, ge=0, le=115, description="In place of the terminals' own")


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


@router.post("/estimates", status_code=201)
def estimate_period(
    site: str,
    body: PeriodRun,
    person: Operator,
    reader: Reads,
    runner: Jobs,
    request: Request,
    response: Response,
) -> JobStatus:
    """Starts a job that runs the model on the site's readings of a period. Poll it at `Location`."""
    with reader.open() as (_, directory):
        directory.site(site)
    if body.start and body.end and body.start > body.end:
        raise InputError("from is later than to")
    inputs = body.model_dump(exclude={"start", "end"}) | {
        "site": site,
        "from_ms": to_ms(body.start) if body.start else DAWN_MS,
        "to_ms": to_ms(body.end) + 1 if body.end else DUSK_MS,
    }
    job = runner.submit(body.model, inputs, person.name, prepare="downwind.estimates.period:inputs_for")
    return submitted(request, response, job)
