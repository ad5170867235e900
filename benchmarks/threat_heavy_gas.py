"""Heavy gas: trial 7 of Jack Rabbit II, and the model SLAB as a peer for steady leaks of chlorine.

Run: python -m benchmarks.threat_heavy_gas

The trial's figures are second hand, from Mazzola, Fox and Simpson. They were in view while the model was
designed, so this is no blind test. docs/methods/threat.md says what they decided.
"""

import numpy as np
from slabx.core.plume import run_dispersion
from slabx.core.source import EvaporatingPool
from slabx.post.concentration import concentration_field
from slabx.submodels.atmosphere import Atmosphere
from slabx.thermo.base import LegacyThermo, Substance, water_backend

from downwind_models.gas.catalogue import CATALOGUE
from downwind_models.gas.limits import DEFAULT_LIMITS, limit_set
from downwind_models.gas.threat.evidence import Stated, leak_of
from downwind_models.gas.threat.heavy import Slump
from downwind_models.gas.threat.outlook import Course, outlook_of
from downwind_models.gas.threat.peaks import Paths, peaks_of
from downwind_models.gas.threat.zones import threat_of
from downwind_models.gas.wind import WindOrigin, history_of

CHLORINE = CATALOGUE["cl2"]
# Dugway, Utah, by day. The model is told nothing of the trial's stable air, smooth ground or low pressure.
LAT, LON, START_S = 40.1, -113.3, 1_472_839_200
ARCS_M = np.array([200, 500, 1000, 2000, 5000, 11_000])
# The sensors at 1 km and 11 km were saturated, so those peaks were at least this high.
OBSERVED_PPM = np.array([72_580, 22_686, 2621, 1417, 373, 50])
PEERS_PPM = {"ALOHA": [52_300, 14_100, 3470, 497, 41, 6], "HPAC": [31_372, 6314, 2633, 1005, 278, 66]}
PEAK_ARRIVALS_S = [None, 93, 258, 443, 1055, 2052]


def outlook(speed_ms, height_m):
    return outlook_of(
        history_of(1000 * START_S, 270, speed_ms, height_m, WindOrigin.TYPED), 1000 * START_S, 3600
    )


def jack_rabbit():
    leak, _ = leak_of(CHLORINE, Stated(LAT, LON, START_S, 259_000, 1, START_S, START_S + 33.3), None)
    ahead = outlook(3.98, 2)

    def on_arcs(course: Course):
        paths = Paths.of(ahead, course)
        highest = peaks_of(leak, paths, ahead.gustiness_deg).intensity.max(axis=0)
        return np.interp(ARCS_M, np.abs(paths.trails.centre[-1]), highest)

    # The middle estimate lies between those of the slower and the faster wind.
    by_course = np.array([on_arcs(course) for course in ahead.courses])
    middle, bound = np.exp(np.log(by_course).mean(axis=0)), leak.margin * by_course.max(axis=0)
    print(f"Jack Rabbit II, trial 7: ppm at {ARCS_M} m, and the mean factor by which they are off")
    for name, ppm in {"Observed": OBSERVED_PPM, "Bound": bound, "Middle": middle, **PEERS_PPM}.items():
        off = np.exp(np.abs(np.log(ppm / OBSERVED_PPM)).mean())
        print(f"{name:9}" + "".join(f"{each:10,.0f}" for each in ppm) + f"{off:8.2f}")
    print(f"The bound is at or above every peak: {(bound >= OBSERVED_PPM).all()}")
    lon = LON + ARCS_M / (111_320 * np.cos(np.radians(LAT)))
    arrivals_s = threat_of([leak], ahead, limit_set(DEFAULT_LIMITS)).at(np.full(len(lon), LAT), lon).arrival_s
    print(f"Earliest arrival {arrivals_s.round()} s, against peaks at {PEAK_ARRIVALS_S} s")


def slab():
    chlorine = Substance(
        name="Cl2",
        mw=0.070906,
        cp_vapour=498.1,
        cp_liquid=926.3,
        dh_vap=287_840.0,
        T_boil=239.1,
        rho_liquid=1574.0,
    )
    print(
        "Steady chlorine in neutral air: the reach of the severe grade, and the cloud's half-width at 100 m"
    )
    for kg_s, speed_ms in ((0.1, 3), (1, 2), (1, 5), (10, 3)):
        air = Atmosphere(u_ref=speed_ms, z_ref=10.0, T=293.0, rh=50.0, z0=0.03, stability="D")
        pool = EvaporatingPool(substance=chlorine, rate=kg_s, area=kg_s / 0.1, duration=7200.0)
        course, _ = run_dispersion(pool, air, LegacyThermo(chlorine), water_backend(), x_max=30_000.0)
        field = concentration_field(course, air, z=1.5, t_avg=60.0, t_release=7200.0)
        leak, _ = leak_of(CHLORINE, Stated(LAT, LON, START_S, 1000 * kg_s), None)
        ours = threat_of([leak], outlook(speed_ms, 10), limit_set(DEFAULT_LIMITS)).leaks[0]
        reach_m = field.distance_to(CHLORINE.limits.severe_ppm / 1e6)
        slump = Slump.of(CHLORINE, leak.rates[0] / 1e6, np.inf, speed_ms)
        half_m = slump.half_width_m(np.array(100.0), np.array(100 / speed_ms))
        print(
            f"{kg_s:4} kg/s in {speed_ms} m/s: SLAB {reach_m:,.0f} m, "
            f"{np.interp(100, course.x, course.b_half):.0f} m; ours {ours.reach_m(-1):,.0f} m, {half_m:.0f} m"
        )


if __name__ == "__main__":
    jack_rabbit()
    slab()
