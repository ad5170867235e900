"""Listing, adding and changing sites."""

from typing import Any

from fastapi import APIRouter

from downwind.api.common import ADMIN, Db, Items, Pipe, Reads, patched
from downwind.audit.log import record, record_change
from downwind.audit.routes import Who
from downwind.clock import now_ms
from downwind.fields import Identifier
from downwind.sites import store
from downwind.sites.site import Site, SiteSettings

router = APIRouter(prefix="/api/v1", tags=["sites"])


class SiteRecord(SiteSettings):
    id: Identifier


@router.get("/sites")
def list_sites(reader: Reads) -> Items[SiteRecord]:
    with reader.open() as (_, directory):
        return Items(items=[_record(site) for site in directory.sites.values()])


@router.post("/sites", dependencies=ADMIN, status_code=201)
def create_site(body: SiteRecord, who: Who, database: Db, pipeline: Pipe) -> SiteRecord:
    with database.write() as transaction:
        site = store.create(transaction, body.id, SiteSettings(**body.model_dump(exclude={"id"})), now_ms())
        record(transaction, who, "site.create", body.id, name=body.name, limits=body.limits)
    pipeline.refresh_from_thread()
    return _record(site)


@router.get("/sites/{site}")
def get_site(site: str, reader: Reads) -> SiteRecord:
    with reader.open() as (_, directory):
        return _record(directory.site(site))


@router.patch("/sites/{site}", dependencies=ADMIN)
def change_site(site: str, changes: dict[str, Any], who: Who, database: Db, pipeline: Pipe) -> SiteRecord:
    with database.write() as transaction:
        old = pipeline.directory.at(transaction.connection, transaction.setup).site(site)
        new = store.change(transaction, old, patched(old.settings, changes), now_ms())
        record_change(transaction, who, "site.change", site, old.settings, new.settings)
    pipeline.refresh_from_thread()
    return _record(new)


def _record(site: Site) -> SiteRecord:
    return SiteRecord(id=site.id, **site.settings.model_dump())
