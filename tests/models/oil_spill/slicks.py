"""Slicks to test and measure the automaton on."""

from types import SimpleNamespace

import numpy as np
from scipy import ndimage

from downwind_models.oil_spill.ensemble import forecast
from downwind_models.oil_spill.model import SpillModel
from downwind_models.oil_spill.particles import Release
from downwind_models.oil_spill.sea import Lattice, Sea
from downwind_models.oil_spill.spreading import AreaLaw
from downwind_models.scores import Confusion


def disc(radius, row=60, column=60, shape=(120, 120)):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(rows - row, columns - column) <= radius


def open_sea(shape, cell_m=10, land=None, **layers):
    return Sea(Lattice(-1j * cell_m, cell_m + 0j), np.zeros(shape, bool) if land is None else land, layers)


def fit_and_forecast(sea, earlier, later, interval_s, times_s, final_cells=None, **options):
    rng = np.random.default_rng(0)
    model = SpillModel.fit(sea, earlier, later, interval_s, rng, **options)
    other = (final_cells, times_s[-1]) if final_cells else (earlier.sum(), -interval_s)
    law = AreaLaw(later.sum(), *other)
    return model, forecast(model, sea, earlier, later, law, times_s, rng)


def six_minutes(seed, speed_ms):
    """A slick of about 100 m, seen three times six minutes apart, in a current of any direction."""
    rng = np.random.default_rng(seed)
    current_ms = speed_ms * np.exp(2j * np.pi * rng.random())
    source_m = -480 * current_ms
    release = Release(
        170,
        2,
        (source_m.real, source_m.imag),
        rng.uniform(15, 25),
        tuple(rng.uniform(0.4, 0.7, 2)),
        lambda x, y, time_s: (current_ms.real, current_ms.imag),
    )
    outlines = release.outlines([120, 480, 840], rng)
    return SimpleNamespace(
        outlines=outlines, sea=open_sea(outlines[0].shape, 2), interval_s=360, current_ms=current_ms
    )


def scored(case, **options):
    """The fitted model, and kappas at the third time. `covered` is the true oil that some member has."""
    earlier, later, third = case.outlines
    model, prediction = fit_and_forecast(
        case.sea, earlier, later, case.interval_s, [case.interval_s], **options
    )
    shift = np.subtract(ndimage.center_of_mass(later), ndimage.center_of_mass(earlier))
    guesses = {
        "model": prediction.oil[0],
        "nothing_moves": later,
        "grow_evenly": case.sea.resized_evenly(later, third.sum()),
        "shift_whole": ndimage.shift(later, shift, order=0),
    }
    kappas = {name: Confusion.of(third, guess).kappa for name, guess in guesses.items()}
    return model, kappas | {"covered": (prediction.votes[0][third] > 0).mean()}
