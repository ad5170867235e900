"""The times of a run."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

import polars as pl

from downwind_models.errors import InputError
from downwind_models.files.options import FileOptions
from downwind_models.files.times import read_times
from downwind_models.oil_spill.plugin import SpillInputs
from downwind_models.plugin import as_inputs

MAX_DAYS = 30


def unix_s(name: str, time: datetime, timezone: str | None) -> float:
    if not 1900 < time.year < 2200:
        raise InputError(f"{name}: the year {time.year} is not between 1900 and 2200.")
    if time.tzinfo is not None:
        return time.timestamp()
    try:
        read = read_times(pl.Series([time.isoformat()]), FileOptions(timezone=timezone))
        if not read.unix_ms[0] > -1e18:
            raise InputError(read.open_question or f"The clocks of {timezone} skipped {time.isoformat()}.")
    except InputError as error:
        raise InputError(f"{name}: {as_inputs(str(error))}") from error
    return float(read.unix_ms[0]) / 1000


@dataclass(frozen=True)
class Timeline:
    """`times_s` are the forecast times, rising, in seconds after the later outline."""

    later_unix_s: float
    interval_s: float
    times_s: list[float]

    @classmethod
    def of(cls, inputs: SpillInputs) -> Self:
        earlier_s = unix_s("earlier_time", inputs.earlier_time, inputs.timezone)
        later_s = unix_s("later_time", inputs.later_time, inputs.timezone)
        wanted = inputs.forecast_time if isinstance(inputs.forecast_time, list) else [inputs.forecast_time]
        times_s = sorted({unix_s("forecast_time", each, inputs.timezone) - later_s for each in wanted})
        self = cls(later_s, later_s - earlier_s, times_s)
        if self.interval_s < 1:
            cause = (
                "The outlines or their times are swapped" if self.interval_s < 0 else "They need two times"
            )
            raise InputError(
                f"later_time ({self.text(0)}) is not after "
                f"earlier_time ({self.text(-self.interval_s)}). {cause}."
            )
        if times_s[0] < 1:
            raise InputError(
                f"forecast_time ({self.text(times_s[0])}) is not after later_time ({self.text(0)})."
            )
        for names, span_s in (("earlier_time", self.interval_s), ("forecast_time", times_s[-1])):
            if span_s > MAX_DAYS * 86_400:
                raise InputError(
                    f"{names} and later_time are {span_s / 86_400:,.1f} days apart, "
                    f"and the limit is {MAX_DAYS}."
                )
        return self

    def moment(self, time_s: float) -> datetime:
        return datetime.fromtimestamp(0, UTC) + timedelta(seconds=round(self.later_unix_s + time_s))

    def text(self, time_s: float) -> str:
        return self.moment(time_s).strftime("%Y-%m-%dT%H:%M:%SZ")


def duration(span_s: float) -> str:
    return f"{span_s / 60:.3g} min" if span_s < 5400 else f"{span_s / 3600:.3g} h"
