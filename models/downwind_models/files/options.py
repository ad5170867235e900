"""What a file may leave open."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileOptions:
    """Each settles one ambiguity, and is the command-line option of the same name."""

    units: str | None = None  # "so2=ug/m3,temperature=C", or one unit for all gases that have none
    date: str | None = None  # YYYY-MM-DD of the first row, for times without a date
    timezone: str | None = None  # an IANA name or an offset, for times without one
    encoding: str | None = None
    date_order: str | None = None  # "dmy", "mdy" or "ymd"
    decimal: str | None = None  # "point" or "comma"
    sheet: str | None = None
    columns: str | None = None  # "so2=Sensor 1,time=Logged", where a name does not say what a column holds
    set_aside: str | None = None  # "co2,o3": gases that cannot be graded, and are not to withhold green
