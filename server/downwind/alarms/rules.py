"""When readings call for an alarm. Noise can pass the first limit, so the lower grades need more than one."""

from typing import Literal, NamedTuple

import numpy as np

from downwind.arrays import Mask, Records, device_time, starts_of
from downwind.readings.levels import counted_ppm, gas_levels, levels_of
from downwind.readings.present import grade_columns
from downwind.sites.site import Site
from downwind_models.gas.gases import GAS_IDS, GASES
from downwind_models.gas.grades import GRADE_NAMES, Grade, Status
from downwind_models.gas.quality.runs import FROZEN_MS

AlarmKind = Literal["gas", "silent", "sensor"]

# A terminal whose readings are this share of the mean's span apart, or more, alarms on one of them.
_SELDOM = 0.9


class Finding(NamedTuple):
    kind: AlarmKind
    grade: int
    gas: str | None
    reason: str
    reading: Records  # one row of the track
    value_ppm: float | None = None


def lookback_ms(site: Site, interval_ms: np.ndarray) -> int:
    """How much of the track before a reading the rules may need."""
    settings = site.settings.alarms
    span_ms = round(settings.light_mean_s * 1000)
    in_a_row = max(settings.severe_readings, settings.moderate_readings)
    return span_ms + in_a_row * int(np.clip(interval_ms, 0, span_ms).max())


def gas_findings(
    site: Site, rows: Records, judged: Mask, interval_ms: np.ndarray, above: np.ndarray
) -> list[Finding]:
    """For each gas, the worst alarm over its grade in `above` that one of the `judged` rows raises.

    Rows are by device and time; `interval_ms` is each row's device's pace, negative if not yet known.
    """
    settings, limits = site.settings.alarms, site.limits
    levels, ppm = gas_levels(limits, rows), counted_ppm(rows)
    at = device_time(rows["device"], rows["time_ms"])
    span_ms = round(settings.light_mean_s * 1000)

    first = np.searchsorted(at, at - span_ms, side="right")
    last = np.arange(len(rows)) + 1
    sums, counts = (
        np.vstack([np.zeros(len(GASES)), np.cumsum(x, axis=0)])
        for x in (np.clip(np.nan_to_num(ppm), -1e6, 1e6), ~np.isnan(ppm))
    )
    counted = counts[last] - counts[first]
    # Just after take-off the span is not yet filled. What is missing counts as clean air.
    filled = np.minimum((at - at[first] + np.maximum(interval_ms, 0)) / span_ms, 1)
    mean_ppm = (sums[last] - sums[first]) / np.maximum(counted, 1) * filled[:, None]
    mean_levels = levels_of(limits, mean_ppm, limits.grade(mean_ppm))
    alone = (interval_ms >= _SELDOM * span_ms)[:, None] & (counted <= 1)

    findings = []
    for gas in np.flatnonzero(levels[judged].max(axis=0, initial=0) > above).tolist():
        own = np.flatnonzero(~np.isnan(ppm[:, gas]) | (levels[:, gas] >= Grade.LIGHT))
        level = levels[own, gas]
        raised = level * alone[own, gas]
        for grade, in_a_row in (
            (Grade.SEVERE, settings.severe_readings),
            (Grade.MODERATE, settings.moderate_readings),
        ):
            run = _run_lengths(rows["grade"][own] >= grade, rows["device"][own])
            raised = np.maximum(raised, ((run >= in_a_row) & (level >= grade)) * int(grade))
        by_mean = (raised < Grade.LIGHT) & (mean_levels[own, gas] >= Grade.LIGHT) & (level >= Grade.LIGHT)
        raised = np.where(by_mean, Grade.LIGHT, raised) * judged[own]
        if raised.max() > above[gas]:
            worst = np.flatnonzero(raised == raised.max())
            pick = worst[np.argmin(rows["time_ms"][own[worst]])]
            row = own[pick]
            reason = None
            if by_mean[pick]:
                mean = mean_ppm[row, gas]
                reason = f"{GASES[gas].label} averaged {mean:.3g} ppm over {settings.light_mean_s:g} s, "
                reason += _reaching(site, gas, Grade.LIGHT, mean)
            findings.append(gas_finding(site, rows[row : row + 1], gas, int(raised[pick]), reason))
    return findings


def gas_finding(site: Site, reading: Records, gas: int, grade: int, reason: str | None = None) -> Finding:
    value_ppm = float(f"{reading['ppm'][0, gas]:.6g}")
    if reason is None:
        why = grade_columns(reading, site)
        reason = why["reason"].item()
        if why["gas"].item() != GAS_IDS[gas] or reading["grade"][0] != grade:
            over_range = reading["status"][0, gas] == Status.OVER_RANGE
            reason = f"{GASES[gas].label} is " + (
                "over range"
                if over_range
                else f"at {value_ppm:.4g} ppm, {_reaching(site, gas, grade, value_ppm)}"
            )
    return Finding("gas", grade, GAS_IDS[gas], reason, reading, None if np.isnan(value_ppm) else value_ppm)


def sensor_findings(rows: Records, faulty: Mask) -> list[Finding]:
    """One for each device's channel that is over range, frozen or `faulty`."""
    status = rows["status"]
    troubles = (
        (faulty, Grade.UNKNOWN, "is faulty"),
        (
            status == Status.FROZEN,
            Grade.UNKNOWN,
            f"has given one value for {FROZEN_MS // 60_000} minutes or more",
        ),
        (status == Status.OVER_RANGE, Grade.SEVERE, "is over range"),
    )
    findings = []
    for found, grade, words in troubles:
        where, gases = np.nonzero(found)
        _, firsts = np.unique(rows["device"][where] * len(GASES) + gases, return_index=True)
        findings += [
            Finding(
                "sensor", grade, GAS_IDS[gas], f"The {GASES[gas].label} sensor {words}", rows[row : row + 1]
            )
            for row, gas in zip(where[firsts].tolist(), gases[firsts].tolist(), strict=True)
        ]
    return findings


def _reaching(site: Site, gas: int, grade: int, value_ppm: float) -> str:
    limit_ppm = site.limits.ppm[gas, grade - Grade.LIGHT]
    if value_ppm >= limit_ppm * (1 - 1e-6):
        return f"which reaches the {GRADE_NAMES[grade]} limit of {limit_ppm:.4g} ppm"
    return f"and leads a mixture that is {GRADE_NAMES[grade]}"


def _run_lengths(true: Mask, devices: np.ndarray) -> np.ndarray:
    """How many rows in a row, of one device, have been true up to each."""
    index = np.arange(len(true))
    before_run = np.where(true, -1, index)
    starts = starts_of(devices)
    before_run[starts] = starts - true[starts]
    return np.asarray(index - np.maximum.accumulate(before_run))
