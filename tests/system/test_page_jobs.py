"""Importing, running models and changing a site's grading, in a real Chromium."""

import json
import re
from datetime import UTC, datetime

import numpy as np
import pytest
from playwright.sync_api import expect

from downwind_models.figures.charts import Panel, Series
from downwind_models.figures.maps import Frames, Raster
from downwind_models.figures.scales import GRADES, Amounts
from downwind_models.files.raster_grid import RasterGrid
from downwind_models.gas.grades import Grade
from downwind_models.gas_plugins.grading.examples import labelled_readings
from downwind_models.gas_plugins.grading.plugin import GAS_GRADE
from downwind_models.geo.crs import WGS84, transformer
from downwind_models.messages import tr
from downwind_models.report import Report
from tests.support.air import ago, reading
from tests.support.browser import (
    assert_accessible,
    button,
    forget_failed_requests,
    panel,
    search_and_choose,
    sign_in,
    speak_chinese,
    visit,
)
from tests.support.server import wait_for
from tests.system.maps import colours_on

FLIGHT = "time,lat,lon,SO2,<b>crew</b>\n" + "".join(
    f"{time},39.06,117.14,{so2},x\n" for time, so2 in [("08:30:00", 26), ("08:30:01", 5240), ("later", 1)]
)
RESULT = {"inputs": {}, "files": [], "seed": 0, "generated_inputs": False, "warnings": []}


def job_with(server, name, content):
    """The id of a finished run, one of whose stored files has been replaced by a test's own."""
    job = server.post("models/gas-grade/example")["jobID"]
    wait_for(lambda: server.get(f"{server.url}/ogc/jobs/{job}")["status"] == "successful")
    [file] = server.folder.glob(f"data/files/*/jobs/{job}/*/{name}")
    file.write_text(content, encoding="utf-8")
    return job


def choose_file(within, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    within.locator("input[type=file]").set_input_files(file)


def group(within, name):
    return within.get_by_role("group", name=name, exact=True)


def test_a_file_is_previewed_settled_and_imported(page, server):
    site = server.add_site(timezone="Asia/Shanghai")
    visit(page, server, f"{site}/flights")
    importing = panel(page, "Import readings")
    choose_file(importing, "flight.csv", FLIGHT)
    expect(importing.get_by_role("row", name="<b>crew</b>")).to_contain_text("Not used")
    expect(importing.get_by_role("button", name="Import")).to_have_count(0)
    importing.get_by_label("Unit of SO2").select_option(label="µg/m³")
    expect(importing.get_by_label("Date of the first row")).to_be_visible()
    assert_accessible(page)
    importing.get_by_label("Date of the first row").fill("2026-01-05")
    expect(importing).to_contain_text("From (Asia/Shanghai)2026-01-05 08:30:00")
    expect(importing.get_by_label("Time zone")).to_contain_text("Asia/Shanghai (assumed)")
    expect(importing.locator("mark.moderate")).to_have_text("2")
    assert server.readings(site) == []

    button(importing, "Import 2 readings").click()
    expect(importing).to_contain_text("Stored2Already there0Skipped1")
    expect(importing.get_by_role("row", name="later")).to_contain_text("4")
    assert_accessible(page)
    stored = server.readings(site)[1]
    assert datetime.fromisoformat(stored["time"]) == datetime(2026, 1, 5, 0, 30, 1, tzinfo=UTC)
    assert float(stored["so2_ppm"]) == pytest.approx(2, 0.01)


def test_a_model_runs_on_an_upload_and_its_report_stays_text(page, server, errors):
    visit(page, server, f"{server.add_site()}/models")
    page.get_by_role("link", name="Grade gas readings").first.click()
    button(page, "Run").click()
    expect(group(page, "Readings")).to_contain_text("This is needed.")
    choose_file(group(page, "Readings"), "<img src=x onerror=alert(1)>.csv", FLIGHT)
    page.get_by_label("Limits").select_option("gb3095")
    page.get_by_text("How to read the files").click()
    page.get_by_label("Units").fill("ug/m3")
    expect(page.get_by_role("button", name="Remove <img")).to_be_visible()
    button(page, "Run").click()

    result = panel(page, "Result")
    expect(result).to_contain_text("<b>crew</b>")
    result.get_by_role("application", name="Chart of SO2").press("Home")
    expect(result.get_by_role("figure").first.get_by_role("status")).to_contain_text("Reading 1SO2 0.0099")
    result.get_by_role("application", name="Map").hover()
    expect(result.get_by_role("figure").last.get_by_role("status")).to_contain_text("Grade Severe")
    expect(panel(page, "History").get_by_role("link").first).to_contain_text("<img src=x")
    assert_accessible(page)
    with page.expect_download() as download:
        result.get_by_role("link", name="result.json").click()
    saved = json.loads(download.value.path().read_text())
    assert (saved["limits"], saved["rows"], saved["worst_grade"]) == ("gb3095", 3, "severe")

    button(result, "Run again…").click()
    expect(page.get_by_label("Limits")).to_have_value("gb3095")
    expect(page.get_by_label("Units")).to_have_value("ug/m3")
    page.get_by_role("button", name="Remove <img").click()
    button(group(page, "Readings"), "Take a file from an earlier run").click()
    earlier = page.get_by_role("dialog").get_by_role("listitem").first
    expect(earlier.get_by_role("button")).to_have_text(["graded.csv"])
    earlier.get_by_role("button").click()
    button(page, "Run").click()
    expect(panel(page, "History").get_by_role("link").first).to_contain_text("graded.csvDone")


def test_maps_and_charts_are_read_by_pointer_and_keys_in_the_pages_theme_and_language(page, server):
    grid = RasterGrid.around((117.1, 39, 117.1, 39), 10).part(0, 0, 20, 30)
    grades = np.zeros((2, *grid.shape), np.int8)
    grades[0, :, 15:], grades[1, :, :15] = Grade.SEVERE, Grade.UNKNOWN
    ppm = np.where(grades == Grade.UNKNOWN, np.nan, np.arange(30) + 0.25)
    report, text = Report(), "<img src=x onerror=alert(1)>"
    layers = (
        Raster(tr("Grade"), grades, GRADES),
        Raster(text, ppm, Amounts("ppm", 0, 30, unknown=tr("unknown"))),
    )
    report.map(text, grid, *layers, frames=Frames("Height", ["2 m", "10 m"]))
    series = Series(tr("Forecast"), [1, 2, 4], low=[0, 1], high=[2, 3])
    report.chart("The forecast, day by day.", Panel(text, [series], np.arange(3).astype("datetime64[D]")))
    report.bars(text, "MW", [text], Series(tr("Capacity"), [72]))
    job = job_with(server, "report.json", report.written(GAS_GRADE, RESULT)[0])
    page.emulate_media(color_scheme="dark")
    speak_chinese(page)
    visit(page, server, f"{server.add_site()}/models/gas-grade/{job}")

    figure, chart, bars = (page.get_by_role("figure").nth(at) for at in range(3))
    surface, readout = figure.get_by_role("application"), figure.get_by_role("status")

    def colour_beside_the_middle():
        pixels = colours_on(surface)
        return bytes(pixels[len(pixels) // 2 + 9, pixels.shape[1] // 2 - 25].tolist()).hex()

    wait_for(lambda: colour_beside_the_middle() == "35946a")
    width, height = (surface.bounding_box()[side] for side in ("width", "height"))
    cell = min((width - 32) / 30, (height - 32) / 20)
    surface.hover(position={"x": width / 2 + 5.5 * cell, "y": height / 2 - 2.5 * cell})
    expect(readout).to_contain_text(f"等级 重度{text} 20.25 ppm")
    lon, lat = transformer(grid.crs, WGS84).transform(*grid.xy(7, 20))
    shown = readout.locator("small").inner_text().split(", ")
    assert list(map(float, shown)) == pytest.approx([lat, lon], abs=2e-5)
    expect(figure.locator(".scale")).to_have_text(re.compile("^[25]0 "))
    assert_accessible(page)

    button(figure, "10 m").click()
    page.mouse.move(0, 0)
    for key in ("+", "+", "ArrowLeft"):
        surface.press(key)
    expect(readout).to_contain_text(f"等级 未知{text} 未知")
    expect(figure.locator(".scale")).to_have_text(re.compile("^(5|10) "))
    wait_for(lambda: colour_beside_the_middle() != "35946a")
    surface.hover()
    page.mouse.down()
    box = surface.bounding_box()
    page.mouse.move(box["x"] + width / 2 - 6 * cell, box["y"] + height / 2, steps=3)
    page.mouse.up()
    surface.press("Shift+ArrowUp")
    expect(readout).to_contain_text(f"等级 安全{text} 16.25 ppm")
    button(figure, text).click()
    expect(figure.locator(".ramp")).to_contain_text("30ppm")

    for key in ("Home", "ArrowRight"):
        chart.get_by_role("application").press(key)
    expect(chart.get_by_role("status")).to_have_text("1970-01-02预测 2 (1–3)")
    chart.locator(".u-over").hover(position={"x": 5, "y": 5})
    expect(chart.get_by_role("status")).to_have_text("1970-01-01预测 1 (0–2)")
    expect(bars).to_contain_text(f"容量, MW{text}72")


def test_a_film_in_a_saved_report_plays_and_prints_as_stills(page, server):
    grid, report = RasterGrid.around((117.1, 39, 117.1, 39), 10).part(0, 0, 20, 30), Report()
    frames = Frames("Time", ["first", "second", "third"], film=True)
    report.map("A film.", grid, Raster("Oil", np.ones((3, *grid.shape)), Amounts("%", 0, 1)), frames=frames)
    job = job_with(server, "report.html", report.written(GAS_GRADE, RESULT)[1])
    sign_in(page, server)
    page.goto(f"{server.url}/ogc/jobs/{job}/results/report.html")
    film = page.locator(".film")

    def shown():
        return [name for name in frames.names if inside(film.get_by_alt_text(name).bounding_box())]

    def inside(box):
        return -1 < box["x"] - film.bounding_box()["x"] < film.bounding_box()["width"] - 1

    page.emulate_media(reduced_motion="no-preference")
    for at_ms, name in ((100, "first"), (1100, "third")):
        page.evaluate(f"document.getAnimations().forEach(a => {{ a.pause(); a.currentTime = {at_ms} }})")
        assert shown() == [name]
    page.emulate_media(media="print")
    assert shown() == frames.names


def test_wrong_nested_inputs_are_named_and_an_example_is_started_and_cancelled(page, server, errors):
    visit(page, server, f"{server.add_site(timezone='Asia/Shanghai')}/models/gas-source")
    choose_file(group(page, "Readings"), "flight.csv", FLIGHT)
    page.get_by_text("More inputs").click()
    page.get_by_label("Form of T90").select_option(label="By name")
    button(page, "Add to T90 (s)").click()
    search_and_choose(group(page, "T90 (s)").get_by_label("Gas", exact=True), "chlorine")
    group(page, "T90 (s)").get_by_label("Value").fill("12.5")
    page.get_by_label("Form of Calibration").select_option(label="A list: fields")
    button(page, "Add to Calibration").click()
    page.get_by_label("Applies from").fill("2027-01-05T08:00")
    button(page, "Add to Cross sensitivity").click()
    button(page, "Add to Value").click()
    for field in group(page, "Cross sensitivity").get_by_label("Gas", exact=True).all():
        search_and_choose(field, "so2")
    page.get_by_role("spinbutton", name="Value").last.fill("0.5")
    expect(button(page, "Remove flight.csv")).to_be_visible()
    with page.expect_request("**/execution") as sent:
        button(page, "Run").click()
    inputs = sent.value.post_data_json["inputs"]
    calibration = {"applies_from": "2027-01-05T00:00:00.000Z", "cross_sensitivity": {"so2": {"so2": 0.5}}}
    assert inputs == {"readings": inputs["readings"], "t90_s": {"cl2": 12.5}, "calibration": [calibration]}
    expect(group(page, "Calibration")).to_contain_text("response to its own gas is 1")
    assert_accessible(page)
    forget_failed_requests(errors)

    page.get_by_role("main").get_by_role("link", name="Models").click()
    page.get_by_role("link", name="Train a grading network").first.click()
    with page.expect_response("**/example") as started:
        button(page, "Run the example").click()
    button(page, "Cancel run").click()
    expect(panel(page, "Result")).to_contain_text("This run was cancelled")
    job = server.get(f"{server.url}/ogc/jobs/{started.value.json()['jobID']}")
    assert (job["status"], job["example"]) == ("dismissed", True)


def test_an_operator_trains_for_own_limits_activates_and_rolls_back(page, server, tmp_path):
    site = server.add_site()
    server.send(server.add_device(site), reading(ago(5), co_ppm=20))
    visit(page, server, f"{site}/settings/grading", server.post("tokens", role="operator")["token"])
    dialog, in_use = page.get_by_role("dialog"), panel(page, "In use")

    def becomes(grade):
        wait_for(lambda: server.readings(site)[0]["grade"] == grade)

    button(page, "Define a limit set").click()
    dialog.get_by_label("Name").fill("Night shift")
    dialog.get_by_label("ID", exact=True).fill("page-night")
    dialog.get_by_label("CO Light").fill("15")
    assert_accessible(page)
    button(dialog, "Save and go on to training").click()
    expect(dialog.get_by_label("Limit set")).to_have_value("page-night")
    lines = labelled_readings(tmp_path)["samples"].read_text().splitlines(keepends=True)
    choose_file(dialog, "labelled.csv", "".join(lines[::6]))
    expect(dialog.get_by_role("button", name="Remove")).to_be_visible()
    button(dialog, "Train").click()

    page.get_by_role("region", name="Training", exact=True).get_by_label("Name").fill(
        "First try", timeout=150_000
    )
    assert_accessible(page)
    button(page, "Keep and compare").click()
    expect(dialog).to_contain_text("Same grade0Graded worse1Graded milder0")
    assert_accessible(page)
    button(dialog, "Activate").click()
    expect(in_use).to_contain_text("Night shiftNetworkFirst try")
    becomes("light")

    button(page.get_by_role("row", name="US EPA").filter(has_text="Built in").first, "Compare").click()
    expect(dialog.get_by_role("alert")).to_contain_text("calls 1 reading safe")
    page.keyboard.press("Escape")
    button(in_use, "Roll back").click()
    button(dialog, "Roll back").click()
    expect(in_use).to_contain_text("NetworkBuilt in")
    becomes("safe")
    button(in_use, "Grade again").click()
    button(dialog, "Grade again").click()
    expect(dialog).to_be_hidden()
    assert server.get("audit", search=site)["items"][0]["action"] == "grading.regrade"
