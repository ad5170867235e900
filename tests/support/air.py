"""Made-up readings along a line that runs north, ten metres a step."""

import itertools
import time
from datetime import UTC, datetime

_jitter = itertools.count()
CLEAN = {"so2_ppm": 0.01, "co_ppm": 0.5, "no2_ppm": 0.01, "h2s_ppm": 0.01, "nh3_ppm": 0.2, "hcn_ppm": 0.02}
# SO2 in ppm under aegl-60min.
SO2 = {"safe": 0.01, "light": 0.4, "moderate": 3.0, "severe": 50.0}


def at(cell):
    """The middle of a 10 m cell."""
    return {"lat": round((434_094.5 + cell) * 10 / 111_132, 7), "lon": 117.14055}


def reading(time_s, cell=0, grade="safe", **changes):
    """All six gases at breathing height, never twice the same. A change to None leaves that key out."""
    wobble = 1 + next(_jitter) % 97 / 1000
    gases = {key: round(value * wobble, 6) for key, value in (CLEAN | {"so2_ppm": SO2[grade]}).items()}
    whole = {"time": time_s, **at(cell), "height_m": 1.5, **gases, **changes}
    return {key: value for key, value in whole.items() if value is not None}


def ago(seconds):
    return int(time.time()) - seconds


def rfc3339(time_s):
    return datetime.fromtimestamp(time_s, UTC).isoformat()
