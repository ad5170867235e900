"""One gas in three dimensions: its two accounts, weighed by how they predict legs that were held out."""

import math

import numpy as np

from downwind_models.gas.mapping.experts import FieldAlone, PlumeAndField
from downwind_models.gas.mapping.plume_fit import PlumeFit
from downwind_models.gas.mapping.samples import Samples
from downwind_models.gas.mapping.survey import Floats

UPPER_SHARE = 0.975
_UPPER_DEVIATIONS = 1.96
# Plumes that account for less of the samples' variance are no plumes.
_LEAST_EXPLAINED = 0.5
_LEAST_GAIN = 0.1


class GasModel:
    """`plume` is None where none was found. `errors` are held-out root mean squares, in powers of ten."""

    def __init__(self, samples: Samples, heading: float) -> None:
        self.samples = samples
        field = FieldAlone(samples, heading)
        self.plume: PlumeAndField | None = None
        self.plume_weight = 0.0
        self.errors = {"field": _score(field.held_out.error)}
        fit = PlumeFit(samples, heading)
        found = fit.search()
        if found is not None and fit.explained(found) >= _LEAST_EXPLAINED:
            self.plume = PlumeAndField(fit, found)
            own, other = self.plume.held_out.error, field.held_out.error
            self.errors["plume"] = _score(own)
            # The weight with the least squared error on held-out groups.
            weight = float(other @ (other - own) / max((other - own) @ (other - own), 1e-12))
            weight = min(max(weight, 0.0), 1.0)
            # The plume brings a field of its own, so a blend must earn its place.
            earned = _score(weight * own + (1 - weight) * other) < (1 - _LEAST_GAIN) * _score(own)
            self.plume_weight = weight if earned else 1.0
        experts = ((self.plume_weight, self.plume), (1 - self.plume_weight, field))
        self._experts = [(weight, expert) for weight, expert in experts if weight and expert]
        error, claimed = np.sum([weight * np.array(each.held_out) for weight, each in self._experts], axis=0)
        self.errors["map"] = _score(error)
        # The bound widens until it holds its share of the held-out samples, and never narrows.
        needed = np.quantile(np.append(np.divide(error, claimed), 0), UPPER_SHARE)
        self._deviations = max(_UPPER_DEVIATIONS, float(needed))

    def trend(self, xyz: Floats) -> Floats:
        """The part of the estimate that is quick to compute and may be sharp, on the samples' scale."""
        return np.asarray(np.sum([weight * each.trend(xyz) for weight, each in self._experts], axis=0))

    def rest(self, xyz: Floats) -> Floats:
        """(2, n): what to add to the trend for the estimate, and for the upper bound."""
        mean, deviation = np.sum(
            [weight * np.array(each.rest(xyz)) for weight, each in self._experts], axis=0
        )
        return np.array([mean, mean + self._deviations * deviation])


def _score(error: Floats) -> float:
    return math.sqrt(np.mean(error**2)) / math.log(10) if error.size else math.nan
