"""Devices: their records, credentials and health."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query
from pydantic import Field

from downwind.api.common import Admin, Edits, Items, Reader, Reads, When, patched
from downwind.audit.log import record, record_change
from downwind.clock import AHEAD_MS, now_ms
from downwind.devices import gaps, problems, states, store, view, zero_check
from downwind.devices.terminal import DeviceSettings
from downwind.devices.view import DeviceView
from downwind.fields import Identifier, Strict
from downwind.readings import track

router = APIRouter(prefix="/api/v1", tags=["devices"])

_GAP_SPAN_MS = 3_600_000
_GAP_READINGS = 500


class NewCredentials(Strict):
    hj212_password: str | None = Field(
        None, pattern=r"^[!-%'-+\--:<-~]+$", max_length=64, description="Made at random if not given"
    )


class NewDevice(DeviceSettings, NewCredentials):
    id: Identifier
    site: str


class EnrolledDevice(DeviceView):
    """The credentials are shown this once."""

    token: str
    hj212_password: str


@router.post("/devices", status_code=201)
def create_device(body: NewDevice, admin: Admin, editor: Edits) -> EnrolledDevice:
    settings = DeviceSettings(**body.model_dump(include=set(DeviceSettings.model_fields)))
    with editor.change() as (transaction, directory):
        site = directory.site(body.site)
        store.create(transaction, body.id, site, settings, now_ms())
        credentials = store.issue_credentials(
            transaction, body.id, site.number, body.hj212_password, now_ms()
        )
        record(transaction, admin.name, "device.create", body.id, site=site.id)
    return _enrolled(body.id, credentials, editor)


@router.get("/sites/{site}/devices")
def list_devices(site: str, reader: Reads) -> Items[DeviceView]:
    with reader.open() as (connection, directory):
        found = directory.site(site)
        terminals = [one for _, one in sorted(directory.terminals.items()) if one.site_number == found.number]
        return Items(items=view.of(connection, directory, found, terminals, now_ms()))


@router.get("/devices/{device}")
def get_device(device: str, reader: Reads) -> DeviceView:
    with reader.open() as (connection, directory):
        terminal = directory.terminal(device)
        return view.of(connection, directory, directory.sites[terminal.site_number], [terminal], now_ms())[0]


@router.patch("/devices/{device}")
def change_device(device: str, changes: dict[str, Any], admin: Admin, editor: Edits) -> DeviceView:
    with editor.change() as (transaction, directory):
        terminal = directory.terminal(device)
        settings = patched(terminal.settings, changes)
        store.change(transaction, terminal, settings, now_ms())
        record_change(transaction, admin.name, "device.change", device, terminal.settings, settings)
    return get_device(device, editor)


@router.post("/devices/{device}/credentials")
def rotate_credentials(
    device: str, admin: Admin, editor: Edits, body: NewCredentials | None = None
) -> EnrolledDevice:
    """New credentials. The old ones stop working, and their connections end."""
    with editor.change() as (transaction, directory):
        site = directory.terminal(device).site_number
        credentials = store.issue_credentials(
            transaction, device, site, body.hj212_password if body else None, now_ms()
        )
        record(transaction, admin.name, "device.rotate", device)
    return _enrolled(device, credentials, editor)


@router.delete("/devices/{device}/credentials", status_code=204)
def revoke_credentials(device: str, admin: Admin, editor: Edits) -> None:
    with editor.change() as (transaction, directory):
        terminal = directory.terminal(device)
        store.revoke_credentials(transaction, terminal, now_ms())
        record(transaction, admin.name, "device.revoke", device)


@router.get("/devices/{device}/problems")
def list_problems(device: str, reader: Reads) -> Items[problems.ProblemView]:
    with reader.open() as (connection, directory):
        return Items(items=problems.of_device(connection, directory.terminal(device).number))


@router.get("/devices/{device}/gaps")
def list_gaps(device: str, period: When, reader: Reads) -> gaps.Gaps:
    """By default in the hour, or the 500 intervals if that is longer, up to the device's latest reading."""
    with reader.open() as (connection, directory):
        terminal = directory.terminal(device)
        state = states.load(connection, len(directory.specs), [terminal.number])[terminal.number]
        period = period.ending(
            int(state["latest_ms"]), max(_GAP_SPAN_MS, _GAP_READINGS * int(state["interval_ms"]))
        )
        return gaps.find(
            track.of_devices(connection, terminal.site_number, np.array([terminal.number]), *period)
        )


@router.get("/devices/{device}/zero-check")
def check_zero(
    device: str, reader: Reads, seconds: Annotated[float, Query(ge=10, le=3600)] = 120
) -> zero_check.ZeroCheck:
    """Judges the last `seconds` of readings, which the terminal should have taken in clean air."""
    with reader.open() as (connection, directory):
        terminal, now = directory.terminal(device), now_ms()
        period = now - round(seconds * 1000), now + AHEAD_MS
        rows = track.of_devices(connection, terminal.site_number, np.array([terminal.number]), *period)
        return zero_check.check(rows, directory.sites[terminal.site_number], seconds)


def _enrolled(device: str, credentials: store.Credentials, reader: Reader) -> EnrolledDevice:
    return EnrolledDevice(**get_device(device, reader).model_dump(), **credentials._asdict())
