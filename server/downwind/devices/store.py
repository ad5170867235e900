"""Creating and changing devices, and their credentials."""

from typing import Any, NamedTuple

from sqlalchemy import insert, select, update

from downwind.accounts.secrets import fingerprint, hj212_fingerprint, new_hj212_password, new_token
from downwind.clock import DAWN_MS, to_ms
from downwind.devices.terminal import DEFAULT_T90_S, DeviceSettings, Terminal
from downwind.errors import ConflictError
from downwind.grading import backlog
from downwind.rollups.tree import mark_site_stale
from downwind.sites.site import Site
from downwind.storage.ledger import Kind, Transaction
from downwind.storage.schema import devices


class Credentials(NamedTuple):
    token: str
    hj212_password: str


def create(
    transaction: Transaction, device_id: str, site: Site, settings: DeviceSettings, now_ms: int
) -> None:
    """A device with no credentials yet."""
    if transaction.connection.scalar(select(devices.c.number).where(devices.c.id == device_id)):
        raise ConflictError(f"there is already a device {device_id!r}")
    row = {"id": device_id, "site": site.number, "settings": settings.model_dump(mode="json")}
    transaction.connection.execute(insert(devices), row | {"changed": transaction.change_id})
    transaction.announce_setup(site.number, Kind.DEVICES, now_ms)


def change(transaction: Transaction, terminal: Terminal, settings: DeviceSettings, now_ms: int) -> None:
    if _lags_s(settings) != _lags_s(terminal.settings):
        mark_site_stale(transaction, terminal.site_number, now_ms)
    old, new = terminal.settings.calibrations, settings.calibrations
    if starts := [each.applies_from for each in (*old, *new) if (each in old) != (each in new)]:
        from_ms = min(to_ms(start) if start else DAWN_MS for start in starts)
        backlog.add(transaction, terminal.site_number, now_ms, max(from_ms, DAWN_MS))
    _update(transaction, terminal.id, terminal.site_number, now_ms, settings=settings.model_dump(mode="json"))


def issue_credentials(
    transaction: Transaction, device_id: str, site: int, hj212_password: str | None, now_ms: int
) -> Credentials:
    """Any earlier ones stop working."""
    new = Credentials(new_token(), hj212_password or new_hj212_password())
    password_hash = hj212_fingerprint(device_id, new.hj212_password)
    _update(
        transaction,
        device_id,
        site,
        now_ms,
        token_hash=fingerprint(new.token),
        hj212_password_hash=password_hash,
    )
    return new


def revoke_credentials(transaction: Transaction, terminal: Terminal, now_ms: int) -> None:
    _update(transaction, terminal.id, terminal.site_number, now_ms, token_hash=None, hj212_password_hash=None)


def _update(transaction: Transaction, device_id: str, site: int, now_ms: int, **values: Any) -> None:
    statement = update(devices).where(devices.c.id == device_id)
    transaction.connection.execute(statement, values | {"changed": transaction.change_id})
    transaction.announce_setup(site, Kind.DEVICES, now_ms)


def _lags_s(settings: DeviceSettings) -> dict[str, float]:
    return {
        gas: channel.t90_s for gas, channel in settings.channels.items() if channel.t90_s != DEFAULT_T90_S
    }
