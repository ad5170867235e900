"""Calibrating and grading rows, for new readings and stored ones alike."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, insert, select

from downwind.arrays import Records
from downwind.directory import Directory
from downwind.grading.network import Network
from downwind.readings.rows import to_ppm
from downwind.storage.schema import models
from downwind_models.gas.grades import Status
from downwind_models.gas.quality.calibration import calibrated
from downwind_models.gas.quality.channels import ERROR_CODES_FROM, checked_status, usable


def grade_new(rows: Records, directory: Directory) -> None:
    coded = (rows["value"] <= ERROR_CODES_FROM) & (rows["sent_status"] == Status.OK)
    rows["status"] = np.where(coded, Status.FAULT, rows["sent_status"])
    grade(rows, directory)


def grade(rows: Records, directory: Directory) -> None:
    """A channel that `status` already doubts stays doubted: its sensor may since have been replaced."""
    range_ppm = directory.fleet.figures(rows)["range_ppm"]
    corrected = (
        np.isin(rows["device"], list(directory.fleet.calibrations)) if directory.fleet.calibrations else None
    )
    if corrected is not None and corrected.any():  # a sensor's range bounds its raw value
        raw_ppm = to_ppm(rows["value"], rows["unit"])[corrected]
        status = checked_status(raw_ppm, rows["status"][corrected], range_ppm[corrected], None)
        rows["status"][corrected], range_ppm[corrected] = status, np.nan
    calibrate(rows, directory)
    for number in np.unique(rows["site"]).tolist():
        network, here = directory.sites[number].network, rows["site"] == number
        at = slice(None) if here.all() else here
        noise_ppm = directory.fleet.figures(rows)["noise_ppm"][at]
        graded = network.grader.grade(rows["ppm"][at], rows["status"][at], range_ppm[at], noise_ppm)
        rows["grade"][at] = graded.grade
        rows["status"][at] = graded.status
        rows["membership_pct"][at] = np.rint(graded.memberships * 100)
        rows["model"][at] = network.number


def calibrate(rows: Records, directory: Directory) -> None:
    """Set `ppm` from the values as sent. A channel that does not count keeps its raw value."""
    rows["ppm"] = to_ppm(rows["value"], rows["unit"])
    for device in directory.fleet.calibrations.keys() & set(np.unique(rows["device"]).tolist()):
        own = np.flatnonzero(rows["device"] == device)
        raw: NDArray[np.float64] = rows["ppm"][own]
        counts = usable(raw, rows["status"][own])
        time_ms = rows["time_ms"][own].astype(float)
        fixed = calibrated(np.where(counts, raw, np.nan), time_ms, directory.fleet.calibrations[device])
        rows["ppm"][own] = np.where(counts, fixed, raw)


def name_model(connection: Connection, network: Network) -> None:
    """So that the number in a reading can be looked up."""
    if connection.scalar(select(models.c.number).where(models.c.number == network.number)) is None:
        row = {"number": network.number, "limits": network.limits.id, "version": network.grader.version}
        connection.execute(insert(models), row)
