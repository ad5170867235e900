"""Uploading a file, importing an uploaded table of readings, and running a model's example."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from downwind.api.common import Operator, Reads
from downwind.api.guard import FILES_PATH
from downwind.audit.log import record
from downwind.fields import Identifier, Strict
from downwind.jobs import uploads
from downwind.jobs.kinds import IMPORT
from downwind.jobs.ogc import plugin_named
from downwind.jobs.view import Jobs, JobStatus, download, submitted, url
from downwind_models.errors import InputError
from downwind_models.validation import InvalidInputs

router = APIRouter(prefix="/api/v1", tags=["jobs"])

_FORM = {
    "type": "object",
    "required": ["file"],
    "properties": {"file": {"type": "string", "format": "binary"}},
}
_Option = Annotated[str | None, Field(max_length=1000)]


class Uploaded(BaseModel):
    href: str
    name: str
    bytes: int


class Import(Strict):
    """After `device` come the options of `downwind import` for what a file leaves open."""

    href: str = Field(max_length=1000, description="Of an upload, or of a job's file.")
    device: Identifier | None = Field(None, description="So that what it also sent live is stored once.")
    units: _Option = None
    date: _Option = None
    timezone: _Option = None
    encoding: _Option = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: _Option = None


@router.post(
    "/files",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}},
)
async def upload_file(_: Operator, runner: Jobs, request: Request) -> Uploaded:
    """Give its `href` as a job's input."""
    with runner.files.receiving() as upload:
        await uploads.receive(request, upload)
    return Uploaded(href=url(request, upload.href), name=upload.name, bytes=upload.content.stat().st_size)


@router.get("/files/{upload}", response_class=FileResponse)
def uploaded_file(upload: str, runner: Jobs) -> FileResponse:
    return download(runner.locate(f"{FILES_PATH}/{upload}"), "application/octet-stream")


@router.post("/sites/{site}/imports", status_code=201)
def import_readings(
    site: str,
    body: Import,
    person: Operator,
    reader: Reads,
    runner: Jobs,
    request: Request,
    response: Response,
) -> JobStatus:
    """Starts a job that stores what the site does not have yet. Poll it at `Location`."""
    with reader.open() as (_, directory):
        directory.site(site)
    try:
        files = {body.href: runner.locate(body.href)}
    except InputError as error:
        raise InvalidInputs({"href": str(error)}) from None
    job = runner.submit(IMPORT, body.model_dump() | {"site": site}, person.name, files=files)
    with runner.database.write() as transaction:
        record(transaction, person.name, "readings.import", site, file=files[body.href].name, job=job.id)
    return submitted(request, response, job)


@router.post("/models/{model}/example", status_code=201)
def run_example(
    model: str, person: Operator, runner: Jobs, request: Request, response: Response
) -> JobStatus:
    """Starts a job that runs the model on small generated inputs. Poll it at `Location`."""
    return submitted(request, response, runner.submit(plugin_named(model).id, {}, person.name, example=True))
