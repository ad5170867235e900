"""A site's base maps."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from pydantic import Field

from downwind.api.common import Db, Items, Operator, Reads, patched
from downwind.basemaps import store
from downwind.basemaps.base_map import Corners, Name, Online, Settings
from downwind.errors import NotFoundError
from downwind.fields import Strict
from downwind.jobs.kinds import BASE_MAP
from downwind.jobs.view import Jobs, JobStatus, download, submitted
from downwind.sites.site import Site
from downwind_models.errors import InputError
from downwind_models.plugin import InputFile

router = APIRouter(prefix="/api/v1/sites/{site}/base-maps", tags=["base maps"])


class FromFile(Strict):
    href: str = Field(max_length=1000, description="Of an upload: a picture, a GeoTIFF or a PMTiles file")
    name: Name | None = Field(None, description="By default the file's")


class Change(Strict):
    name: Name | None = None
    corners: Corners | None = None


@router.get("")
def list_base_maps(site: str, reader: Reads) -> Items[dict[str, Any]]:
    with reader.open() as (connection, directory):
        return Items(
            items=[_record(*each) for each in store.of_site(connection, directory.site(site)).items()]
        )


@router.post("", status_code=201)
def add_online_map(site: str, body: Online, person: Operator, reader: Reads, database: Db) -> dict[str, Any]:
    found = _site(reader, site)
    with database.write() as transaction:
        return _record(store.add(transaction, found, body, person.name), body)


@router.post("/uploads", status_code=201)
def add_from_file(
    site: str,
    body: FromFile,
    person: Operator,
    reader: Reads,
    runner: Jobs,
    request: Request,
    response: Response,
) -> JobStatus:
    """Starts a job, whose result has the new base map's `id`. Poll it at `Location`."""
    with reader.open() as (connection, directory):
        store.check_room(connection, directory.site(site))
    file = runner.locate(body.href)
    inputs = {"site": site, "href": body.href, "name": body.name or file.name, "who": person.name}
    return submitted(request, response, runner.submit(BASE_MAP, inputs, person.name, files={body.href: file}))


@router.patch("/{base_map}")
def change_base_map(
    site: str, base_map: str, body: Change, person: Operator, reader: Reads, database: Db
) -> dict[str, Any]:
    """Renames it, or places a plan."""
    found = _site(reader, site)
    with database.write() as transaction:
        old = store.get(transaction.connection, found, base_map)
        if body.corners and old.kind != "plan":
            raise InputError("only a plan can be placed; this base map has a georeference of its own")
        new = patched(old, body.model_dump(mode="json", exclude_none=True))
        store.change(transaction, found, base_map, new, person.name)
    return _record(base_map, new)


@router.delete("/{base_map}", status_code=204)
def remove_base_map(site: str, base_map: str, person: Operator, reader: Reads, runner: Jobs) -> None:
    found = _site(reader, site)
    with runner.database.write() as transaction:
        store.remove(transaction, found, base_map, person.name)
    store.file_of(runner.files.root, base_map).unlink(missing_ok=True)


@router.get("/{base_map}/file", response_class=FileResponse)
def base_map_file(site: str, base_map: str, reader: Reads, runner: Jobs) -> FileResponse:
    """A plan's picture, or a PMTiles archive. Takes `Range`."""
    with reader.open() as (connection, directory):
        settings = store.get(connection, directory.site(site), base_map)
    if not (path := store.file_of(runner.files.root, base_map)).is_file():
        raise NotFoundError(f"the base map {settings.name!r} has no file in the server's data folder")
    if settings.kind == "plan":
        return download(InputFile(path, "plan.png"), "image/png")
    return download(InputFile(path, "tiles.pmtiles"), "application/vnd.pmtiles")


def _site(reader: Reads, site: str) -> Site:
    with reader.open() as (_, directory):
        return directory.site(site)


def _record(base_map: str, settings: Settings) -> dict[str, Any]:
    return {"id": base_map, **settings.model_dump()}
