"""When readings call for an alarm. Noise can pass the first limit, so the lower grades need more than one."""

from typing import Literal, NamedTuple

import numpy as np

from downwind.base.arrays import Mask, Records, device_time, split_by, starts_of
from downwind.base.clock import MINUTE_MS
from downwind.features.alarms import sightings
from downwind.features.alarms.sightings import Sighting
from downwind.registry.sites import Site
from downwind.store import present
from downwind.store.levels import counted_ppm, gas_levels, levels_of
from downwind_models.gas import reasons
from downwind_models.gas.grades import GRADE_WORDS, Grade, Status
from downwind_models.gas.mixture_rule import REACHED
from downwind_models.gas.quality.runs import FROZEN_MS
from downwind_models.messages import Message, tr

AlarmKind = Literal["gas", "silent", "sensor", "place", "wind"]

# A terminal whose interval is at least this share of the mean's span alarms on a single reading.
_SELDOM = 0.9


class Trigger(NamedTuple):
    """What makes an alarm sound."""

    kind: AlarmKind
    grade: int
    gas: str | None
    reason: Message
    reading: Records  # one row of the track
    value: float | None = None  # in the gas's own unit
    until_ms: int | None = None  # the time of the last reading that shows it, if that is a later one

    @property
    def time_ms(self) -> int:
        return int(self.reading["time_ms"][0])

    @property
    def last_seen_ms(self) -> int:
        return self.until_ms or self.time_ms


def lookback_ms(site: Site, interval_ms: np.ndarray) -> int:
    """How much of the track before a reading the rules may need."""
    settings = site.settings.alarms
    span_ms = round(settings.light_mean_s * 1000)
    in_a_row = max(settings.severe_readings, settings.moderate_readings)
    return span_ms + in_a_row * int(np.clip(interval_ms, 0, span_ms).max())


def raising(
    site: Site, rows: Records, judged: Mask, interval_ms: np.ndarray, gases: list[int]
) -> dict[int, list[Sighting]]:
    """For each of the gases, those of the `judged` rows that call for an alarm, with its grade.

    Rows are sorted by device and time. `interval_ms` is the usual time between the readings of each row's
    device, and is negative while that is not known.
    """
    settings, limits, gas_list = site.settings.alarms, site.limits, site.gas_list
    # Means are of intensities, so that too little oxygen and too much do not cancel.
    levels, intensity = gas_levels(limits, rows), gas_list.intensity(counted_ppm(rows))
    at = device_time(rows["device"], rows["time_ms"])
    span_ms = round(settings.light_mean_s * 1000)

    first = np.searchsorted(at, at - span_ms, side="right")
    last = np.arange(len(rows)) + 1
    sums, counts = (
        np.vstack([np.zeros(len(gas_list)), np.cumsum(x, axis=0)])
        for x in (np.clip(np.nan_to_num(intensity), -1e6, 1e6), ~np.isnan(intensity))
    )
    counted = counts[last] - counts[first]
    # Just after take-off the span is not yet filled. What is missing counts as clean air.
    filled = np.minimum((at - at[first] + np.maximum(interval_ms, 0)) / span_ms, 1)[:, None]
    mean = (sums[last] - sums[first]) / np.maximum(counted, 1) * filled
    mean += gas_list.intensity(gas_list.background) * (1 - filled)
    mean_ppm = np.asarray(gas_list.from_intensity(mean), np.float64)
    mean_levels = levels_of(limits, mean_ppm, limits.grade(mean_ppm))
    alone = (interval_ms >= _SELDOM * span_ms)[:, None] & (counted <= 1)

    grades, is_mean = np.zeros(levels.shape, np.int8), np.zeros(levels.shape, bool)
    for gas in gases:
        own = np.flatnonzero(~np.isnan(intensity[:, gas]) | (levels[:, gas] >= Grade.LIGHT))
        level = levels[own, gas]
        raised = level * alone[own, gas]
        for grade, in_a_row in (
            (Grade.SEVERE, settings.severe_readings),
            (Grade.MODERATE, settings.moderate_readings),
        ):
            run = _run_lengths(rows["grade"][own] >= grade, rows["device"][own])
            raised = np.maximum(raised, ((run >= in_a_row) & (level >= grade)) * int(grade))
        by_mean = (raised < Grade.LIGHT) & (mean_levels[own, gas] >= Grade.LIGHT) & (level >= Grade.LIGHT)
        grades[own, gas], is_mean[own, gas] = np.where(by_mean, Grade.LIGHT, raised) * judged[own], by_mean
    return sightings.of(rows, gas_list, grades, np.where(is_mean, mean, intensity), is_mean)


def value_of(reading: Records, gas: int) -> float | None:
    """The value is rounded to the six digits that the track holds."""
    value = _rounded(reading["ppm"][0, gas], 6)
    return None if np.isnan(value) else value


def gas_trigger(site: Site, gas: int, sighting: Sighting) -> Trigger:
    reading, reason = sighting.highest, _gas_reason(site, gas, sighting)
    return Trigger("gas", sighting.grade, site.gas_list.ids[gas], reason, reading, value_of(reading, gas))


def sensor_triggers(site: Site, rows: Records, faulty: Mask) -> list[Trigger]:
    """One for each sensor of each device that is `faulty`, frozen or over range."""
    frozen, over_range = rows["status"] == Status.FROZEN, rows["status"] == Status.OVER_RANGE
    triggers = []
    for found, grade, reason_for in (
        (faulty, Grade.UNKNOWN, _faulty_reason),
        (frozen, Grade.UNKNOWN, _frozen_reason),
        (over_range, Grade.SEVERE, _over_range_reason),
    ):
        for gas in np.flatnonzero(found.any(axis=0)).tolist():
            reason = reason_for(site.gas_list[gas].label)
            for _, own in split_by(rows["device"][found[:, gas]], rows.compress(found[:, gas])):
                triggers.append(
                    Trigger(
                        "sensor",
                        grade,
                        site.gas_list.ids[gas],
                        reason,
                        own[:1],
                        None,
                        int(own["time_ms"][-1]),
                    )
                )
    return triggers


def is_of_status(reason: Message, gas: str) -> bool:
    """Whether `sensor_triggers` gives this reason, for the gas with that label."""
    return str(reason) in (str(each(gas)) for each in (_faulty_reason, _frozen_reason, _over_range_reason))


def _faulty_reason(gas: str) -> Message:
    return tr("The {gas} sensor is faulty", gas=gas)


def _frozen_reason(gas: str) -> Message:
    minutes = FROZEN_MS // MINUTE_MS
    return tr("The {gas} sensor has given one value for {minutes} minutes or more", gas=gas, minutes=minutes)


def _over_range_reason(gas: str) -> Message:
    return tr("The {gas} sensor is over range", gas=gas)


def _gas_reason(site: Site, column: int, sighting: Sighting) -> Message:
    """A reading's own reason fits only if it is about this gas and this grade."""
    reading, grade, gas = sighting.highest, sighting.grade, site.gas_list[column]
    if not sighting.is_mean:
        if present.grade_columns(reading, site)["gas"].item() == gas.id and reading["grade"][0] == grade:
            return present.reason_of(reading, site)
        if reading["status"][0, column] == Status.OVER_RANGE:
            return tr("{gas} is over range", gas=gas.label)
    if gas.hazard == "oxygen":
        # Its mean is of distances from normal, which is no share of the air, so the reading is quoted.
        alone = np.where(np.arange(len(site.gas_list)) == column, reading["ppm"], np.nan)
        return reasons.reason_of(
            site.limits, alone, np.zeros(alone.shape, np.int8), np.array([grade], np.int8)
        )
    reason = _level_against_limit(site, column, sighting)
    return tr("Risk of fire or explosion: {reason}", reason=reason) if gas.hazard == "fire" else reason


def _level_against_limit(site: Site, column: int, sighting: Sighting) -> Message:
    """Not for oxygen, since the sighting's intensity is taken as its value."""
    gas, value = site.gas_list[column], sighting.intensity
    # The label of a %LEL sensor would only repeat its unit.
    fields = {"gas": gas.name if gas.unit == "pct" else gas.label, "unit": gas.symbol}
    if sighting.is_mean:
        seconds = site.settings.alarms.light_mean_s
        level = tr(
            "{gas} averaged {value:g} {unit} over {seconds:g} s",
            value=_rounded(value, 3),
            seconds=seconds,
            **fields,
        )
    else:
        level = tr("{gas} is at {value:g} {unit}", value=_rounded(value, 4), **fields)
    limit, grade = float(site.limits.ppm[column, sighting.grade - Grade.LIGHT]), GRADE_WORDS[sighting.grade]
    if value < limit * REACHED:
        return tr("{level}, and leads a mixture that is {grade}", level=level, grade=grade)
    return tr(
        "{level}, which reaches the {grade} limit of {limit:g} {unit}",
        level=level,
        grade=grade,
        limit=_rounded(limit, 4),
        unit=gas.symbol,
    )


def _rounded(value: float, digits: int) -> float:
    """Rounding before formatting keeps a value such as 22,000 from being written as a power of ten."""
    return float(f"{value:.{digits}g}")


def _run_lengths(true: Mask, devices: np.ndarray) -> np.ndarray:
    """For each row, the number of consecutive true rows of its device that end there."""
    index = np.arange(len(true))
    before_run = np.where(true, -1, index)
    starts = starts_of(devices)
    before_run[starts] = starts - true[starts]
    return np.asarray(index - np.maximum.accumulate(before_run))
