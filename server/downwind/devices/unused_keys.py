"""The keys, codes and columns of a device that were not used, for an admin to map or to set aside."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from downwind.clock import to_datetime
from downwind.devices.terminal import Terminal
from downwind.storage.schema import unused_keys


class UnusedKey(BaseModel):
    name: str = Field(description="In lower case")
    gas: bool = Field(description="It holds a gas that cannot be graded, which withholds green")
    set_aside: bool = Field(description="It is in the device's `set_aside`, and so withholds nothing")
    time: datetime = Field(description="When it was noticed")


def of_device(connection: Connection, terminal: Terminal) -> list[UnusedKey]:
    """Gases first. Those that have since been mapped are left out."""
    mapped = {key.lower() for key in terminal.settings.keys}
    aside = {key.lower() for key in terminal.settings.set_aside}
    query = select(unused_keys).where(unused_keys.c.device == terminal.number)
    return [
        UnusedKey(name=row.name, gas=row.gas, set_aside=row.name in aside, time=to_datetime(row.time_ms))
        for row in connection.execute(query.order_by(unused_keys.c.gas.desc(), unused_keys.c.name))
        if row.name not in mapped
    ]
