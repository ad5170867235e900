"""A Gaussian process whose covariance is a sum of terms, each with its own coordinates and local strength."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from downwind_models.gas.mapping.survey import Floats, Ints

_MAX_TUNING_SAMPLES = 300
_TUNING_STEPS = 25
# Of the logarithms of lengths and deviations, around the first guess.
_LENGTH_DOUBT, _DEVIATION_DOUBT = 1.0, 1.5
# Of the largest variance. It keeps a factorisation in single precision from failing.
_JITTER = 1e-4
# Smaller covariances make no difference, and their products would be denormal numbers, which are slow.
_FARTHEST, _WEAKEST = 14, 1e-3


@dataclass(frozen=True)
class Term:
    """cov = deviation² · strength · strength′ · Matérn 3/2 of the distance in units of `lengths`.

    `place` is (n, d) and `strength` (n,). With d = 0 the term is white: each sample has its own.
    Unless it is `free`, tuning may shorten its lengths and not extend them.
    """

    place: Floats
    strength: Floats
    lengths: Floats
    deviation: float
    free: bool = True

    def rows(self, rows: Ints) -> Self:
        return replace(self, place=self.place[rows], strength=self.strength[rows])

    def covariance(self, place: Floats, strength: Floats) -> Floats:
        """(m, n): between other points and the samples. Single precision, as a map has many cells."""
        return self._matern(place, strength, np.float32)[0]

    def own(self, precision: type[np.floating] = np.float64) -> tuple[Floats, Floats]:
        """The samples' covariance (if white, its diagonal), and the exponential factor for its gradient."""
        if not self.lengths.size:
            return ((self.deviation * self.strength) ** 2).astype(precision), np.empty(0)
        return self._matern(self.place, self.strength, precision)

    def _matern(self, place: Floats, strength: Floats, precision: type[np.floating]) -> tuple[Floats, Floats]:
        theirs, own = ((each - self.place[0]) / self.lengths for each in (place, self.place))
        # |a − b|² = |a|² + |b|² − 2ab, as one matrix product.
        left = np.column_stack([theirs, (theirs**2).sum(axis=1), np.ones(len(theirs))])
        right = np.vstack([-2 * own.T, np.ones(len(own)), (own**2).sum(axis=1)])
        far = (left @ right).astype(precision, copy=False)
        np.sqrt(far.clip(0, _FARTHEST**2, out=far), out=far)
        decay = np.negative(far)
        np.exp(decay, out=decay)
        decay *= (self.deviation * np.maximum(self.strength, _WEAKEST)).astype(precision)
        decay *= (self.deviation * np.maximum(strength, _WEAKEST)).astype(precision)[:, None]
        far += 1
        far *= decay
        return far, decay


def white(strength: Floats, deviation: float) -> Term:
    return Term(np.empty((len(strength), 0)), strength, np.empty(0), deviation)


def whitener(covariance: Floats) -> Floats:
    """W, lower triangular, such that WᵀW is the inverse of the covariance."""
    return np.asarray(lapack.dtrtri(_factor([covariance]), lower=True, overwrite_c=True)[0])


def tuned(terms: Sequence[Term], values: Floats) -> list[Term]:
    """The terms with the most probable lengths and deviations, given zero-mean `values`."""
    # Steps of the golden ratio thin the samples evenly, and still keep some pairs of neighbours.
    rows = np.sort(np.argsort(np.arange(len(values)) * 0.6180339887 % 1)[:_MAX_TUNING_SAMPLES])
    few, values = [term.rows(rows) for term in terms], values[rows].astype(np.float32)
    doubt = np.concatenate([[_DEVIATION_DOUBT, *[_LENGTH_DOUBT] * len(term.lengths)] for term in terms])

    def stretched(terms: Sequence[Term], logs: Floats) -> list[Term]:
        parts = np.split(np.exp(logs), np.cumsum([1 + len(term.lengths) for term in terms])[:-1])
        return [
            replace(term, deviation=term.deviation * part[0], lengths=term.lengths * part[1:])
            for term, part in zip(terms, parts, strict=True)
        ]

    def cost(logs: Floats) -> tuple[float, Floats]:
        tried = stretched(few, logs)
        parts = [term.own(np.float32) for term in tried]
        factor = _factor([covariance for covariance, _ in parts])
        inverse = lapack.spotri(factor, lower=True)[0]
        pull = inverse.T + np.tril(inverse, -1)
        weights = pull @ values
        pull -= np.outer(weights, weights)
        gradient = []
        for term, (covariance, decay) in zip(tried, parts, strict=True):
            gradient.append(np.vdot(pull if term.lengths.size else pull.diagonal(), covariance))
            if term.lengths.size:
                # ∂cov/∂ln(length) = decay · Δ², and ½ Σ g·Δ² = Σ x²·rowsum(g) − xᵀgx.
                place = (term.place - term.place.mean(axis=0)) / term.lengths
                both = np.multiply(pull, decay, dtype=float)
                gradient.extend(both.sum(axis=1) @ place**2 - (place * (both @ place)).sum(axis=0))
        total = values @ weights / 2 + np.log(factor.diagonal()).sum() + ((logs / doubt) ** 2).sum() / 2
        return float(total) / 10, (np.array(gradient) + logs / doubt**2) / 10

    found = minimize(
        cost,
        np.zeros(len(doubt)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-4, most) for term in terms for most in (4, *[4 * term.free] * len(term.lengths))],
        options={"maxfun": _TUNING_STEPS, "ftol": 3e-4},
    )
    return stretched(terms, found.x)


def summed(covariances: Sequence[Floats]) -> Floats:
    total = np.zeros((len(covariances[0]),) * 2, covariances[0].dtype)
    for covariance in covariances:
        if covariance.ndim == 1:
            total[np.diag_indices_from(total)] += covariance
        else:
            total += covariance
    return total


def _factor(covariances: Sequence[Floats]) -> Floats:
    total = summed(covariances)
    total[np.diag_indices_from(total)] += _JITTER * total.diagonal().max()
    cholesky = lapack.spotrf if total.dtype == np.float32 else lapack.dpotrf
    return np.asarray(cholesky(total.T, lower=True, overwrite_a=True)[0])
