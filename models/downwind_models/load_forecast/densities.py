"""Load densities as given, or forecast from their history."""

from collections.abc import Sequence

import numpy as np

from downwind_models.errors import InputError
from downwind_models.load_forecast.grey import GreyModel
from downwind_models.load_forecast.loads import Densities
from downwind_models.load_forecast.plugin import LoadInputs
from downwind_models.report import Report

_POOR_FIT = 0.1
_STEEP = 3
_ABSURD = 1000


def densities_of(inputs: LoadInputs, names: Sequence[str], report: Report) -> tuple[Densities, list[str]]:
    """Also gives notes on how they came about."""
    notes = []
    now, target, error = np.zeros((3, len(names)))
    for at, name in enumerate(names):
        given = inputs.densities.get(name, 0)
        if not isinstance(given, dict):
            now[at] = target[at] = given
            continue
        try:
            model = GreyModel.fit(given)
        except InputError as cause:
            raise InputError(f"densities: {name}: {cause}") from cause
        last = max(given)
        now[at], target[at] = (
            given.get(year) or model.at(year) for year in (inputs.later_year or last, inputs.target_year)
        )
        if not all(0 < each < _ABSURD * max(given.values()) for each in (now[at], target[at])):
            raise InputError(
                f"densities: GM(1,1) cannot follow the history of {name}. Give a number instead."
            )
        error[at] = model.worst_error
        notes.append(
            f"GM(1,1) gives {name} {target[at]:.4g} MW/km² in {inputs.target_year} (a = {model.a:.4f}, "
            f"b = {model.b:.4g}), and is off by {model.worst_error:.1%} at most within its history."
        )
        if model.worst_error > _POOR_FIT:
            report.warning(f"GM(1,1) misses the density history of {name} by up to {model.worst_error:.0%}.")
        if target[at] > _STEEP * given[last]:
            report.warning(f"GM(1,1) multiplies the density of {name} by {target[at] / given[last]:.1f}.")
    if unloaded := [name for name in dict.fromkeys(inputs.classes.values()) if name not in inputs.densities]:
        notes.append(f"Classes with no density carry no load: {', '.join(unloaded)}.")
    return Densities(now, target, target * (1 - error).clip(0), target * (1 + error)), notes
