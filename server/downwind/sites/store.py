"""Creating and changing sites."""

from sqlalchemy import insert, select, update

from downwind.errors import ConflictError
from downwind.rollups.tree import mark_site_stale
from downwind.sites.site import Site, SiteSettings
from downwind.storage.ledger import Kind, Transaction
from downwind.storage.schema import sites, track_parts


def create(transaction: Transaction, site_id: str, settings: SiteSettings, now_ms: int) -> Site:
    connection = transaction.connection
    if connection.scalar(select(sites.c.number).where(sites.c.id == site_id)):
        raise ConflictError(f"there is already a site {site_id!r}")
    row = {"id": site_id, "settings": settings.model_dump(mode="json"), "changed": transaction.change_id}
    number = connection.execute(insert(sites), row).lastrowid
    transaction.announce_setup(number, Kind.SITE, now_ms)
    return Site(number, site_id, settings)


def change(transaction: Transaction, site: Site, settings: SiteSettings, now_ms: int) -> Site:
    connection, old = transaction.connection, site.settings
    if settings.limits != old.limits and connection.scalar(
        select(track_parts.c.site).where(track_parts.c.site == site.number).limit(1)
    ):
        raise ConflictError(
            f"{site.id} has readings graded by {old.limits}, whose green would be wrong under other limits; "
            "make a new site and import this one's readings.csv"
        )
    if (settings.cell_m, settings.band_edges_m) != (old.cell_m, old.band_edges_m):
        mark_site_stale(transaction, site.number, now_ms)
    row = {"settings": settings.model_dump(mode="json"), "changed": transaction.change_id}
    connection.execute(update(sites).where(sites.c.number == site.number), row)
    transaction.announce_setup(site.number, Kind.SITE, now_ms)
    return Site(site.number, site.id, settings)
