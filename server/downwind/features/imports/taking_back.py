"""Takes an import back, in short transactions so that ingest goes on.

All of its progress is in the database. So any process can carry on where another was killed, and the server
does. Until it is done, its sites show no green: half an import may be clean air without its hazards.
"""

from typing import Any

from sqlalchemy import Row, select, update

from downwind.base.audit import record
from downwind.base.clock import MINUTE_MS
from downwind.base.database.alarm_tables import alarms
from downwind.base.database.database import Database
from downwind.base.database.import_tables import imports
from downwind.base.database.ledger import Kind, Transaction
from downwind.base.database.schema import sites
from downwind.features.alarms.store import ACTIVE
from downwind.features.alarms.taken_back import AlarmReview
from downwind.features.imports import records
from downwind.features.incidents import situation
from downwind.features.wind import shifts
from downwind.pipeline import removal
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store import provenance
from downwind_models.messages import Wording, tr

_UNFINISHED = select(imports).where(~records.STANDS, imports.c.gone_ms.is_(None)).order_by(imports.c.id)
# A shift of the wind is dated to within this long, and sounds no later.
_SHIFT_MS = 15 * MINUTE_MS


def begin(transaction: Transaction, site: Site, import_id: int, who: str, now_ms: int) -> None:
    """Asking again changes nothing."""
    connection = transaction.connection
    row = records.get(connection, site, import_id)
    if row.taken_back_ms is not None:
        return
    numbers = sorted({site.number, *provenance.sites_of(connection, import_id)})
    records.change(connection, import_id, taken_back_by=who, taken_back_ms=now_ms, sites=numbers)
    for number in numbers:
        _change_site(transaction, number, now_ms, taking_back=sites.c.taking_back + 1)
    record(transaction, who, "readings.take-back", site.id, file=row.file, id=import_id)


class Remover:
    """Carries on with the imports that are being taken back. Use it from one thread at a time."""

    def __init__(self, database: Database) -> None:
        self._database, self._directory = database, Directory()

    def step(self, now_ms: int) -> bool:
        """Returns whether there was anything to do."""
        with self._database.read() as connection:
            if connection.execute(_UNFINISHED.limit(1)).first() is None:
                return False
        with self._database.write_step() as transaction:
            self._directory = self._directory.at(transaction.connection, transaction.setup)
            if row := transaction.connection.execute(_UNFINISHED.limit(1)).first():
                self._carry_on(transaction, row, now_ms)
        return True

    def _carry_on(self, transaction: Transaction, row: Row[Any], now_ms: int) -> None:
        if part := provenance.take_part(transaction.connection, row.id):
            site, keys = self._directory.sites[part[0]], part[1]
            removed = removal.remove(transaction, site, self._directory, keys, now_ms)
            records.change(transaction.connection, row.id, removed=row.removed + removed)
            transaction.announce(row.site, Kind.IMPORTS, now_ms)
        else:
            self._finish(transaction, row, now_ms)

    def _finish(self, transaction: Transaction, row: Row[Any], now_ms: int) -> None:
        directory, period = self._directory, (row.first_ms, row.last_ms)
        removal.recount(transaction.connection, directory, row.devices, *period, now_ms)
        own_sites = [directory.sites[number] for number in row.sites]
        gone_ms = max(now_ms, *(site.taken_back_ms + 1 for site in own_sites))
        records.change(transaction.connection, row.id, gone_ms=gone_ms)
        for site in own_sites:
            reason = tr("The import of {file} was taken back", file=row.file).worded(
                Wording(site.settings.language)
            )
            review = AlarmReview(
                transaction, directory, site, set(row.devices), *period, row.taken_back_by, reason, now_ms
            )
            if review.run():
                situation.forget_worst_since(transaction.connection, site, row.started_ms)
            _review_wind(review, row.started_ms)
            _change_site(
                transaction, site.number, now_ms, taking_back=sites.c.taking_back - 1, taken_back_ms=gone_ms
            )
            # A change of sources has the estimate made again, whichever period the import was of.
            for kind in (Kind.REMOVED, Kind.DEVICES, Kind.WIND, Kind.SOURCES):
                transaction.announce(site.number, kind, now_ms)


def _review_wind(review: AlarmReview, since_ms: int) -> None:
    """Closes a wind alarm whose shift no remaining wind shows, unless it had sounded before the import."""
    connection, site = review.transaction.connection, review.site
    during = alarms.c.measured_ms.between(review.first_ms - _SHIFT_MS, review.last_ms + _SHIFT_MS)
    query = select(alarms).filter_by(site=site.number, kind="wind").where(ACTIVE, during)
    for alarm in connection.execute(query.where(alarms.c.opened_ms >= since_ms)).all():
        if not shifts.between(connection, site, alarm.opened_ms - _SHIFT_MS, review.now_ms + 1):
            review.close(alarm.id)


def _change_site(transaction: Transaction, site: int, now_ms: int, **values: object) -> None:
    statement = update(sites).where(sites.c.number == site)
    transaction.connection.execute(statement.values(changed=transaction.change_id, **values))
    transaction.announce_setup(site, Kind.SITE, now_ms)
    transaction.announce(site, Kind.IMPORTS, now_ms)
