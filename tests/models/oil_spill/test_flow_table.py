from contextlib import suppress

import numpy as np
import pytest

from downwind_models.errors import InputError
from downwind_models.files.options import FileOptions
from downwind_models.oil_spill.flow_table import read_flow_table


def flow_of(tmp_path, kind, header, row):
    (tmp_path / "flow.csv").write_text(f"time,{header}\n2027-01-05T09:00:00Z,{row}\n", encoding="utf-8")
    return read_flow_table(tmp_path / "flow.csv", kind, FileOptions(), [], [])[1][0]


@pytest.mark.parametrize(
    ("kind", "header", "row", "expected_ms"),
    [
        ("wind", "speed_ms,from_deg", "2,270", 2),
        ("wind", "wind_speed_ms,wind_to_deg", "2,270", -2),
        ("wind", "WindSpeed (km/h),Direction", "36,N", -10j),
        ("wind", "风速 m/s,风向", "2,西风", 2),
        ("wind", "u10 (m/s),v10 (m/s)", "-1,2", -1 + 2j),
        ("wind", "speed_ms,from_deg", "0,", 0),
        ("current", "speed_ms,to_deg", "2,270", -2),
        ("current", "Current speed (cm/s),Current direction (°)", "50,0", 0.5j),
        ("current", "wind_speed_ms,wind_from_deg,current_speed_kn,current_from_deg", "9,9,1,180", 0.5144j),
    ],
)
def test_a_table_says_its_unit_and_its_convention(tmp_path, kind, header, row, expected_ms):
    assert flow_of(tmp_path, kind, header, row) == pytest.approx(expected_ms, abs=1e-4)


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("speed,to_deg", "2,90", "names no unit"),
        ("wind_speed_ms,wind_from_deg", "2,90", "No columns hold the current"),
        ("speed_ms,speed_kn,to_deg", "1,2,90", "Both"),
        ("speed_ms,to_deg", "-999,90", "No row"),
    ],
)
def test_an_unclear_table_is_refused(tmp_path, header, row, cause):
    with pytest.raises(InputError, match=cause):
        flow_of(tmp_path, "current", header, row)


def test_a_time_that_cannot_be_read_is_quoted(tmp_path):
    (tmp_path / "flow.csv").write_text("time,speed_ms,to_deg\nnoon,1,90\n")
    with pytest.raises(InputError, match="'noon' on line 2"):
        read_flow_table(tmp_path / "flow.csv", "current", FileOptions(), [], [])


def test_a_scrambled_table_is_read_or_refused(tmp_path):
    rng = np.random.default_rng(0)
    names = ["speed_ms", "to_deg", "speed_ms", "dir", "u m/s", "v cm/s", "", "流速", "time", "from (rad)"]
    cells = ["1", "-1", "1e999", "NE", "", "2 kn", "nan", "400", "0", '"', "1,5", "<2", "90"]
    read = 0
    for _ in range(30):
        with suppress(InputError):
            header = ",".join(["speed_ms", "to_deg", *rng.choice(names, rng.integers(3))])
            assert np.isfinite(
                flow_of(tmp_path, "current", header, ",".join(rng.choice(cells, header.count(",") + 1)))
            )
            read += 1
    assert read
