"""A site with very many zones."""

import numpy as np
import polars as pl

from tests.support.air import CLEAN, ago, at

_ZONES_A_LINE = 1000


def large_site(server, zones):
    """Answers its id. Drones have flown north side by side in clean air, a simulated reading a zone."""
    site, rng = server.add_site(), np.random.default_rng(0)
    line, step = np.divmod(np.arange(zones), _ZONES_A_LINE)
    survey = {
        "time": ago(_ZONES_A_LINE + 60) + step,
        "device": [f"{site}-line-{number}" for number in line],
        "lat": at(0)["lat"] + step * 10 / 111_132,
        "lon": at(0)["lon"] + line * 1.3e-4,
        "height_m": np.full(zones, 1.5),
        **{gas: (ppm * rng.uniform(1, 1.1, zones)).round(6) for gas, ppm in CLEAN.items()},
    }
    pl.DataFrame(survey).write_csv(server.folder / "survey.csv")
    server.run("import", server.folder / "survey.csv", "--site", site)
    return site
