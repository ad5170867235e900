"""Looking at an uploaded table of readings before importing it."""

from fastapi import APIRouter, Request, Response

from downwind.api.common import Operator
from downwind.jobs.kinds import PREVIEW
from downwind.jobs.routes import Import
from downwind.jobs.view import Jobs, JobStatus, submitted

router = APIRouter(prefix="/api/v1", tags=["jobs"])


@router.post("/previews", status_code=201)
def preview_import(
    body: Import, person: Operator, runner: Jobs, request: Request, response: Response
) -> JobStatus:
    """Starts a job that stores nothing. Its result.json says how an import would read the file."""
    inputs, files = body.model_dump(exclude={"device"}), {body.href: runner.locate(body.href)}
    return submitted(request, response, runner.submit(PREVIEW, inputs, person.name, files=files))
