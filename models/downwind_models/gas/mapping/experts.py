"""The two accounts of one gas: a statistical field alone, and plumes with a field for what they leave."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from downwind_models.gas.mapping import plume as p
from downwind_models.gas.mapping.field import Term, summed, tuned, white, whitener
from downwind_models.gas.mapping.plume_fit import PlumeFit, slopes
from downwind_models.gas.mapping.samples import GUST_S, Samples, level_of
from downwind_models.gas.mapping.survey import Floats, Mask

_CHUNK = 128
_MOST_LIFT = 0.5


class HeldOut(NamedTuple):
    """For each sample, with its group left out: the error of its estimate, and the deviation claimed."""

    error: Floats
    deviation: Floats


class Residual:
    """Kriging of what a trend leaves. Only `lasting` terms reach other places; the rest is of one moment."""

    def __init__(self, terms: Sequence[Term], lasting: int, left: Floats) -> None:
        self._lasting = terms[:lasting]
        self._shared = summed([term.own()[0] for term in self._lasting])
        self.covariance = summed([self._shared, *(term.own()[0] for term in terms[lasting:])])
        self.whiten = whitener(self.covariance)
        self._weights = (self.whiten.T @ (self.whiten @ left)).astype(np.float32)
        # Denormal numbers are slow.
        self._whiten = np.asfortranarray(self.whiten * (np.abs(self.whiten) > 1e-9), np.float32)

    def held_out(self, samples: Samples, left_by: Callable[[Mask, Floats], Floats]) -> HeldOut:
        """`left_by(kept, their whitener)` is what the trend leaves if it is fitted to those samples alone."""
        error, deviation = np.zeros(len(self.covariance)), np.ones(len(self.covariance))
        for fold in samples.folds:
            whiten = whitener(self.covariance[~fold][:, ~fold])
            left, seen = left_by(~fold, whiten), self._shared[fold][:, ~fold] @ whiten.T
            error[fold] = left[fold] - seen @ (whiten @ left[~fold])
            deviation[fold] = np.sqrt(
                np.maximum(self.covariance.diagonal()[fold] - (seen**2).sum(axis=1), 1e-12)
            )
        return HeldOut(error[samples.scored], deviation[samples.scored])

    def predict(self, at: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
        """Mean and variance, given the (place, strength) of the points in each lasting term."""
        pairs = list(zip(self._lasting, at, strict=True))
        variance = np.sum([(term.deviation * strength) ** 2 for term, (_, strength) in pairs], axis=0)
        mean = np.empty(len(variance))
        for start in range(0, len(mean), _CHUNK):
            rows = slice(start, start + _CHUNK)
            shared, *others = (
                term.covariance(place[rows], strength[rows]) for term, (place, strength) in pairs
            )
            for other in others:
                shared += other
            mean[rows] = shared @ self._weights
            seen = blas.strmm(1, self._whiten, shared.T, lower=True, overwrite_b=True)
            variance[rows] -= np.einsum("ij,ij->j", seen, seen)
        return mean, np.maximum(variance, 0)


class FieldAlone:
    """Ordinary kriging at two scales. Lengths along four bearings let the field stretch in any direction."""

    def __init__(self, samples: Samples, heading: float) -> None:
        self._heading = heading if math.isfinite(heading) else 0.0
        value, ones, extent_m = samples.value, np.ones(len(samples.ppm)), samples.extent_m
        size = max(float(value.std()), 0.01)
        (place, _), _ = self._places(samples.xyz)
        terms = [
            Term(place, ones, np.array([extent_m / 6] * 4 + [1.5]), 0.7 * size),
            Term(place, ones, np.array([extent_m / 40] * 4 + [1.0]), 0.4 * size),
            white(ones, 0.2 * size),
        ]
        if samples.clock_s is not None:
            # Along one track, time explains all that place does. Long gusts would leave the map empty.
            terms.append(Term(samples.clock_s[:, None], ones, np.array([GUST_S]), 0.3 * size, free=False))
        self._mean = samples.mean()
        terms = tuned(terms, value - self._mean)
        self.residual = Residual(terms, 2, value - self._mean)
        self.held_out = self.residual.held_out(samples, lambda kept, _: value - samples.mean(kept))
        self._passing = sum(term.deviation**2 for term in terms[2:])

    def rest(self, xyz: Floats) -> tuple[Floats, Floats]:
        """The field and its deviation."""
        mean, variance = self.residual.predict(self._places(xyz))
        return self._mean + mean, np.sqrt(variance + self._passing)

    def _places(self, xyz: Floats) -> list[tuple[Floats, Floats]]:
        axes = (*p.wind_axes(xyz, self._heading), *p.wind_axes(xyz, self._heading + math.pi / 4))
        return [(np.column_stack([*axes, level_of(xyz[:, 2])]), np.ones(len(xyz)))] * 2


class PlumeAndField:
    """A plume's errors are large in it and at its edges, and carry on along rays from its source.

    A second, even field takes up gas that has nothing to do with the plume. `moved_m` is how far each source
    moved from the first fit once those errors were allowed for.
    """

    def __init__(self, fit: PlumeFit, parameters: Floats) -> None:
        self._samples = samples = fit.samples
        self.parameters = parameters
        terms = tuned(self._terms(), fit.misfit(parameters))
        everything = np.ones(len(samples.ppm), np.bool_)

        def refitted(kept: Mask, whiten: Floats, steps: int = 5) -> Floats:
            if samples.flown:
                return fit.refined(self.parameters, lambda tried: fit.deviance(tried)[..., kept], steps)
            # Errors that run together count once.
            return fit.refined(self.parameters, lambda tried: fit.misfit(tried)[..., kept] @ whiten.T, steps)

        self.parameters = refitted(everything, whitener(summed([term.own()[0] for term in terms])), 15)
        self.moved_m = np.hypot(*p.sources_of(self.parameters - parameters)[:, :2].T)
        terms = [
            replace(new, lengths=old.lengths, deviation=old.deviation)
            for new, old in zip(self._terms(), terms, strict=True)
        ]
        self.residual = Residual(terms, 2, fit.misfit(self.parameters))
        self.held_out = self.residual.held_out(samples, lambda *fold: fit.misfit(refitted(*fold)))
        seen = self.residual.whiten @ slopes(fit.misfit, self.parameters)
        prior = slopes(fit.prior, self.parameters)
        self.covariance = np.linalg.pinv(seen.T @ seen + prior.T @ prior, rcond=1e-14, hermitian=True)
        self._even, self._gusty = terms[2].deviation ** 2, sum(term.deviation**2 for term in terms[3:])

    def rest(self, xyz: Floats) -> tuple[Floats, Floats]:
        """What the field adds to the plume, and the deviation of the sum."""
        places = self._places(xyz)
        mean, variance = self.residual.predict(places)
        gusts = self._gusty * places[0][1] ** 2
        # The field is that of the typical moment. The mean of a lognormal lies half its variance higher.
        lift = np.minimum(gusts / 2, _MOST_LIFT) if self._samples.flown else 0
        deviation = np.sqrt(variance + self._even + gusts)
        return mean + lift, deviation

    def _terms(self) -> list[Term]:
        samples = self._samples
        (rays, strength), (place, ones) = self._places(samples.xyz)
        size, extent_m = min(float(samples.value.std()), 1.0), samples.extent_m
        angle = math.exp(self.parameters[p.WIDTH]) / p.REFERENCE_M
        terms = [
            Term(rays, strength, np.array([0.6 * angle, 1.5, 1.0]), 0.3 * size),
            Term(place, ones, np.array([extent_m / 10, extent_m / 20, 1.5]), 0.05 * size),
            white(ones, 0.05 * size),
            white(strength, 0.1 * size),
        ]
        if samples.clock_s is not None:
            terms.append(Term(samples.clock_s[:, None], strength, np.array([GUST_S]), 0.3 * size))
        return terms

    def _places(self, xyz: Floats) -> list[tuple[Floats, Floats]]:
        heading, sources = self.parameters[p.HEADING], p.sources_of(self.parameters)[:, :2]
        level = level_of(xyz[:, 2])
        along, across = p.wind_axes(xyz[:, :2] - sources.mean(axis=0), heading)
        # Rays of several sources share an apex upwind of them all.
        along = np.maximum(along + 2 * np.hypot(*np.ptp(sources, axis=0)), 0) + 3
        rays = np.column_stack([np.arctan2(across, along), np.log(np.hypot(along, across)), level])
        wider = self.parameters.copy()
        wider[[p.WIDTH, p.DEPTH]] += 0.25
        scale, background = self._samples.scale, self.parameters[p.BACKGROUND]
        own, wide = p.plume_ppm(np.array([self.parameters, wider]), xyz)
        within = (wide - background) / (wide + abs(background) - background + 2 * scale.knee_ppm)
        edge = np.maximum(scale.of(wide) - scale.of(own), 0)
        place = np.column_stack([*p.wind_axes(xyz, heading), level])
        return [(rays, np.hypot(within, edge)), (place, np.ones(len(xyz)))]
