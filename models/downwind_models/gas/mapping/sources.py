"""The leaks that a gas's plumes point to, with the doubt of each."""

import math
from dataclasses import dataclass

import numpy as np

from downwind_models.gas.gases import Gas, GasId
from downwind_models.gas.mapping import plume as p
from downwind_models.gas.mapping.frame import Frame
from downwind_models.gas.mapping.gas_model import GasModel

_NINETY = 1.645
# Doubt that no fit shows, as real plumes are not Gaussian: a share of the way from the source to the
# nearest sample in its plume, a satellite fix's error, the meander that a flight catches in
# single moments, and that of the logarithm of the rate.
_EXTRAPOLATION_SHARE = 0.08
_FIX_M = 1.5
_MEANDER_M = 5.0
_RATE_DOUBT = 0.3
_HEAD_START_SHARE, _CLIPPED_SHARE, _SMEAR_SHARE = 0.25, 0.5, 0.6


@dataclass(frozen=True)
class Source:
    """The radius and the range hold the truth nine times in ten. A rate needs wind speed and heights."""

    gas: GasId
    lat: float
    lon: float
    radius_m: float
    height_m: float | None
    rate_g_s: float | None
    rate_low_g_s: float | None
    rate_high_g_s: float | None
    wind_from_deg: float  # as the plume lies
    peak_ppm: float  # the highest sample in its plume


def sources_of(
    gas: Gas, model: GasModel, frame: Frame, wind_speed_ms: float, heights: bool, smear_m: float
) -> list[Source]:
    if model.plume is None:
        return []
    parameters, covariance, samples = model.plume.parameters, model.plume.covariance, model.samples
    shares = p.shares_ppm(parameters, samples.xyz)
    found = []
    for number, (x_m, y_m, log_height, log_flux) in enumerate(p.sources_of(parameters).tolist()):
        own = samples.raised & (shares[number] >= shares.max(axis=0)) & (shares[number] > samples.ppm / 10)
        if not own.any():
            continue
        at = p.SHARED + number * p.EACH
        far_m = np.hypot(*(samples.xyz[own, :2] - [x_m, y_m]).T)
        minor, major = np.maximum(np.linalg.eigvalsh(covariance[at : at + 2, at : at + 2]), 0) + _FIX_M**2
        major += (_EXTRAPOLATION_SHARE * far_m.min()) ** 2 + samples.flown * _MEANDER_M**2
        major += (model.plume.moved_m[number] / 2) ** 2
        # A narrow plume cannot tell a wide source from a small one further upwind.
        major += (_HEAD_START_SHARE * p.head_start_m(parameters)) ** 2
        # A sensor stays at the top of its range for a while, wherever it is flown.
        major += (_CLIPPED_SHARE * far_m[samples.clipped[own]].max(initial=0)) ** 2 * samples.flown
        major += (_SMEAR_SHARE * smear_m) ** 2
        # From 1.645 σ for a line to 2.146 σ for a circle; within 2 % of the exact radius in between.
        radius_m = math.sqrt(major) * (_NINETY + 0.501 * (minor / major) ** 1.3)
        rates: list[float | None] = [None] * 3
        if heights and math.isfinite(wind_speed_ms):
            rate_g_s = math.exp(log_flux) * wind_speed_ms / gas.ppm_per("mg_m3") / 1000
            factor = math.exp(
                _NINETY * math.sqrt(covariance[at + p.LOG_FLUX, at + p.LOG_FLUX] + _RATE_DOUBT**2)
            )
            rates = [rate_g_s, rate_g_s / factor, rate_g_s * factor]
        lat, lon = frame.lat_lon(x_m, y_m)
        found.append(
            Source(
                gas=gas.id,
                lat=lat,
                lon=lon,
                radius_m=float(radius_m),
                height_m=math.exp(log_height) if heights else None,
                rate_g_s=rates[0],
                rate_low_g_s=rates[1],
                rate_high_g_s=rates[2],
                wind_from_deg=frame.wind_from_deg(parameters[p.HEADING]),
                peak_ppm=float(samples.ppm[own].max()),
            )
        )
    return found
