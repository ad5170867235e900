import numpy as np
import pytest

from downwind_models.errors import InputError
from tests.models.files.samples import read, utc


def timed(folder, *cells, header="time", need_time=True, **options):
    content = f"{header}\tso2_ppm\n" + "".join(f"{cell}\t1\n" for cell in cells)
    return read(folder, content, need_time=need_time, **options)


@pytest.mark.parametrize(
    "cell",
    [
        "2027-01-15T06:30:05Z",
        "2027-01-15 01:30:05-05:00",
        "2027-01-15T12:00:05+0530",
        "2027-01-15 07:30:05+01",
        "2027-01-15 06:30:05 UTC",
        "2027-01-15 14:30:05",
        "2027-01-15T14:30:05,000",
        "2027/1/15 14:30:5",
        "2027.01.15 14:30:05",
        "2027-01-15_14-30-05",
        "15.01.2027 14.30.05",
        "1/15/2027 2:30:05 PM",
        "15-Jan-27 14:30:05",
        "January 15th, 2027, 2:30:05 p.m.",
        "Fri, 15 Jan 2027 06:30:05 GMT",
        "2027年1月15日 14时30分05秒",
        "2027/1/15 下午2:30:05",
        "20270115143005",
        "20270115T063005Z",
        "1799994605",
        "1799994605000",
        "1799994605000000",
    ],
)
def test_spellings_of_one_instant(tmp_path, cell):
    assert utc(timed(tmp_path, cell, timezone="Asia/Shanghai")) == ["2027-01-15 06:30:05"]


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("time", "2027011514", "2027-01-15 14:00:00"),
        ("time", "202701151430", "2027-01-15 14:30:00"),
        ("time", "2027-01-15 12:05 AM", "2027-01-15 00:05:00"),
        ("time", "2027-01-15 24:00", "2027-01-16 00:00:00"),
        ("date", "2027-01-15", "2027-01-15 00:00:00"),
        ("Date\tTime", "15/01/2027\t18.00.00", "2027-01-15 18:00:00"),
        ("日期\t时间", "2027-01-15 00:00:00\t8:30", "2027-01-15 08:30:00"),
        ("date\ttime", "20270115\t083001.5", "2027-01-15 08:30:01.500"),
        ("date\thour", "2027-01-15\t0", "2027-01-15 00:00:00"),
        ("year\tmonth\tday\thour\tminute", "2027\t1\t2\t3\t4", "2027-01-02 03:04:00"),
        ("time\ttimestamp", "12.5\t1799994605.25", "2027-01-15 06:30:05.250"),
        ("Time (UTC+8)", "2027-01-15 08:00", "2027-01-15 00:00:00"),
    ],
)
def test_columns_of_time(tmp_path, header, cell, expected):
    assert utc(timed(tmp_path, cell, header=header, timezone="UTC")) == [expected]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["08:30:00"], {}, "'08:30:00' have no date.*--date.*--timezone"),
        (["2027-01-15 08:30"], {}, "no clear time zone.*--timezone"),
        (["2027-01-15 08:30 CST"], {}, "no clear time zone"),
        (["01/02/2027 08:30Z"], {}, "'01/02/2027'.*--date-order"),
        (["15/01/27 08:30Z"], {}, "--date-order"),
        (["13/02/2027 08:30Z", "14/02/2027 08:30Z", "02/15/2027 08:30Z"], {}, "--date-order"),
        (["2027-10-31 02:30"], {"timezone": "Europe/Berlin"}, "came twice"),
        (["12.5", "13.5"], {"date": "2027-01-15", "timezone": "UTC"}, "No row has a time"),
        (["30:05.0"], {"date": "2027-01-15", "timezone": "UTC"}, "No row has a time"),
    ],
)
def test_an_open_time_is_asked_for_only_when_needed(tmp_path, cells, options, message):
    with pytest.raises(InputError, match=message):
        timed(tmp_path, *cells, **options)
    found = timed(tmp_path, *cells, need_time=False, **options)
    assert np.isnan(found.time_ms).all()
    assert found.time_text.to_list() == cells


@pytest.mark.parametrize(
    "option", [{"date": "15/1"}, {"timezone": "Mars"}, {"date_order": "x"}, {"decimal": "x"}]
)
def test_a_wrong_option_is_refused_even_if_unused(tmp_path, option):
    with pytest.raises(InputError, match="--" + next(iter(option)).replace("_", "-")):
        read(tmp_path, "so2_ppm\n1\n", **option)


@pytest.mark.parametrize(
    ("header", "cells", "last"),
    [
        ("time", ["46402.56250", "46402.56251"], "13:30:01"),
        ("time", ["46402,56250000", "46402,56250289"], "13:30:00.250"),
        ("timestamp", ["46402.5", "46402.54167"], "13:00:00"),
        ("time", ["46402.4376736111", "46402.4793402778"], "11:30:15"),
        ("DateTime", ["2027-01-15 06:00", "46402.5"], "12:00:00"),
        ("date\ttime", ["46402\t13:30:10"], "13:30:10"),
        ("date\ttime", ["46402\t0.5625"], "13:30:00"),
    ],
)
def test_a_spreadsheets_day_numbers(tmp_path, header, cells, last):
    assert utc(timed(tmp_path, *cells, header=header, timezone="UTC"))[-1] == f"2027-01-15 {last}"


@pytest.mark.parametrize("cells", [["46402", "46403"], ["46402.25", "46402.5"], ["46402.1234", "46403.1251"]])
def test_numbers_that_may_be_seconds_are_not_taken_for_days(tmp_path, cells):
    with pytest.raises(InputError, match="day numbers, or seconds"):
        timed(tmp_path, *cells, timezone="UTC")


def test_the_date_order_comes_from_other_rows_or_the_option(tmp_path):
    assert utc(timed(tmp_path, "01/02/2027 0:00Z", "13/02/2027 0:00Z"))[0] == "2027-02-01 00:00:00"
    assert utc(timed(tmp_path, "01/02/2027 0:00Z", date_order="mdy")) == ["2027-01-02 00:00:00"]


def test_a_flight_past_midnight_rolls_over_and_a_stray_row_moves_no_other(tmp_path):
    clocks = ["18:00:00", "00:00:00", "18:00:02", "23:59:58", "00:00:01", "23:59:59", "00:00:02"]
    days = [moment[8:10] for moment in utc(timed(tmp_path, *clocks, date="2027-01-15", timezone="UTC"))]
    assert days[:1] + days[2:] == ["15", "15", "15", "16", "15", "16"]


def test_the_hour_that_comes_twice_is_told_apart_by_order(tmp_path):
    found = timed(tmp_path, "02:10", "02:50", "02:10", "03:00", date="2027-10-31", timezone="Europe/Berlin")
    assert [moment[11:16] for moment in utc(found)] == ["00:10", "00:50", "01:10", "02:00"]


def test_rows_without_a_time_are_listed_when_it_is_needed(tmp_path):
    cells = ["2027-03-28 01:30", "", "2027-02-30 01:00", "2027-03-28 02:30"]
    found = timed(tmp_path, *cells, timezone="Europe/Berlin")
    assert (found.line.tolist(), [each.line for each in found.skipped]) == ([2], [3, 4, 5])
    assert "clocks skipped" in found.skipped[2].reason
    assert len(timed(tmp_path, *cells, need_time=False).line) == 4
    with pytest.raises(InputError, match="No column holds the time"):
        read(tmp_path, "so2_ppm\n1\n", need_time=True)
