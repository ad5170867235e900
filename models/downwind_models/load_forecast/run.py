"""`load-forecast`."""

from downwind_models.load_forecast import from_maps, from_table
from downwind_models.load_forecast.plugin import LoadInputs, LoadResults
from downwind_models.plugin import Context


def run(inputs: LoadInputs, context: Context) -> LoadResults:
    if inputs.samples:
        return from_table.run(inputs, inputs.samples, context)
    return from_maps.run(inputs, context)
