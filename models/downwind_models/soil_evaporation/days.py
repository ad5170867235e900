"""The inputs and measurements of the `training` and `forecast` tables, and what is worth saying of them."""

from dataclasses import dataclass

import numpy as np

from downwind_models.errors import InputError
from downwind_models.files.table import listed
from downwind_models.plugin import InputFile
from downwind_models.report import Report
from downwind_models.soil_evaporation.columns import features_for, find_roles, told_roles, usual_inputs
from downwind_models.soil_evaporation.features import Features
from downwind_models.soil_evaporation.plugin import MOST_FEATURES, EvaporationInputs, Roles
from downwind_models.soil_evaporation.records import Records
from downwind_models.soil_evaporation.series import Floats, already_interpolated

# Rows without dates are counted from here, far from those of training, which start at 0.
_APART_DAYS = -500_000


@dataclass(frozen=True)
class Days:
    """`inputs` is by day and input. `measured` is NaN where the table has no measurement."""

    file: InputFile
    records: Records
    day: Floats
    inputs: Floats
    measured: Floats


def has_column(records: Records, name: str) -> bool:
    try:
        records.table.column(name)
    except InputError:
        return False
    return True


def choose_inputs(
    given: EvaporationInputs, target: str, training: Records, forecast: Records | None, report: Report
) -> tuple[list[str], Features]:
    table, at = training.table, training.table.column(target)
    if given.features:
        columns = list(dict.fromkeys(map(table.column, given.features)))
        if at in columns:
            raise InputError(f"The target {target!r} cannot also be among `features`.")
    else:
        columns = usual_inputs(training, at)
        unused = set(range(len(table.names))) - {at, *columns, *training.date_columns}
        if named := [table.names[each] for each in sorted(unused) if table.names[each]]:
            training.notes.append(f"Not used as inputs: {listed(named)}. `features` can name them.")
        lacking = [each for each in columns if forecast and not has_column(forecast, table.names[each])]
        # Where most are lacking the table is the wrong one, and reading it will say so.
        if lacking and 2 * len(lacking) < len(columns):
            names = listed([table.names[each] for each in lacking])
            report.warning(f"The forecast table lacks {names}, so the model was fitted without.")
            columns = [each for each in columns if each not in lacking]
        if not 0 < len(columns) <= MOST_FEATURES:
            raise InputError(
                f"{len(columns):,} columns could be inputs. Name 1 to {MOST_FEATURES} with `features`."
            )
    inputs = [table.names[each] for each in columns]
    roles = find_roles(inputs, told_roles(given.roles, training, columns))
    wanted = [] if given.derived is None and given.preset == "paper" else given.derived
    if wanted is None and (unknown := set(Roles.model_fields) - set(roles)):
        training.notes.append(
            f"No input is known as {' or '.join(sorted(unknown))}. If there is one, name it with `roles`: "
            "the features derived from it often help."
        )
    return inputs, features_for(len(inputs), roles, wanted)


def take_days(
    file: InputFile,
    records: Records,
    target: str,
    names: list[str],
    features: Features,
    report: Report,
    *,
    apart: bool = False,
) -> Days:
    """`apart` says that the table shares no calendar with the training days."""
    with file.reading():
        table = records.table
        inputs = np.column_stack(
            [
                records.values(table.column(name), precipitation=at == features.precipitation)
                for at, name in enumerate(names)
            ]
        )
        if np.isnan(inputs).all():
            raise InputError(f"No row has a number in {listed(names)}.")
        measured = np.full(len(records.day), np.nan)
        if has_column(records, target):
            measured = records.values(table.column(target))
    if (drawn := already_interpolated(records.day, measured)).any():
        measured[drawn] = np.nan
        report.warning(
            f"{file.name}: {drawn.sum():,} values of {target!r} lie on straight lines between the other "
            f"{np.isfinite(measured).sum():,}. They were taken as interpolated, not as measurements."
        )
    report.file_notes(file, records.notes, records.skipped)
    day = records.day - records.day[0] + _APART_DAYS if apart else records.day
    return Days(file, records, day, inputs, measured)


def check_training(days: Days, names: list[str], report: Report) -> None:
    known = np.isfinite(days.measured)
    for name, values in zip(names, days.inputs.T, strict=True):
        if np.isnan(values).all():
            raise InputError(f"The column {name!r} holds no number.")
        both = known & np.isfinite(values)
        pair = np.array([values[both], days.measured[both]])
        if both.sum() >= 10 and pair.std(axis=1).all() and abs(np.corrcoef(pair)[0, 1]) > 0.995:
            report.warning(
                f"{name!r} follows the target almost exactly. If it is the same measurement in another "
                "form, leave it out of `features`: the scores mean nothing with it."
            )
