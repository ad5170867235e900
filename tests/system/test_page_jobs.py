"""Importing, running models and changing a site's grading, in a real Chromium."""

import json
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from downwind_models.gas.plugins.examples import labelled_readings
from tests.support.air import ago, reading
from tests.support.browser import allow_failed_requests, assert_accessible, button, panel, visit
from tests.support.server import wait_for

FLIGHT = "time,lat,lon,SO2,<b>crew</b>\n" + "".join(
    f"{time},39.06,117.14,{so2},x\n" for time, so2 in [("08:30:00", 26), ("08:30:01", 5240), ("later", 1)]
)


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
    expect(importing.get_by_label("Time zone")).to_be_visible()
    assert_accessible(page)
    importing.get_by_label("Time zone").select_option("Asia/Shanghai")
    importing.get_by_label("Date of the first row").fill("2026-01-05")
    expect(importing).to_contain_text("From (Asia/Shanghai)2026-01-05 08:30:00")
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
    expect(result.get_by_role("figure").first.get_by_role("img")).to_be_visible()
    expect(panel(page, "History").get_by_role("link").first).to_contain_text("<img src=x")
    assert_accessible(page)
    with page.expect_download() as download:
        result.get_by_role("link", name="result.json").click()
    saved = json.loads(download.value.path().read_text())
    assert (saved["limits"], saved["rows"], saved["worst_grade"]) == ("gb3095", 3, "severe")

    # Another package's plugin could write anything.
    hostile = """<main><p onclick="alert(1)" style="position:fixed">kept</p><script>alert(1)</script>
        <img src="/healthz"><a href="javascript:alert(1)">link</a><iframe srcdoc="x"></iframe></main>"""
    page.route("**/report.html", lambda route: route.fulfill(body=hostile, content_type="text/html"))
    page.reload()
    assert page.locator(".report").inner_html() == "<p>kept</p>"
    errors[:] = [error for error in errors if "inline event handler violates" not in error]


def test_nested_inputs_reach_the_server_which_names_what_is_wrong(page, server, errors):
    visit(page, server, f"{server.add_site(timezone='Asia/Shanghai')}/models/gas-source")
    choose_file(group(page, "Readings"), "flight.csv", FLIGHT)
    page.get_by_label("Form of T90").select_option(label="By name")
    button(page, "Add to T90 (s)").click()
    group(page, "T90 (s)").get_by_label("Name").select_option(label="H₂S")
    group(page, "T90 (s)").get_by_label("Value").fill("12.5")
    page.get_by_text("More inputs").click()
    page.get_by_label("Form of Calibration").select_option(label="A list: fields")
    button(page, "Add to Calibration").click()
    page.get_by_label("Applies from").fill("2027-01-05T08:00")
    button(page, "Add to Cross sensitivity").click()
    button(page, "Add to Value").click()
    page.get_by_role("spinbutton", name="Value").last.fill("0.5")
    expect(button(page, "Remove flight.csv")).to_be_visible()
    with page.expect_request("**/execution") as sent:
        button(page, "Run").click()
    inputs = sent.value.post_data_json["inputs"]
    calibration = {"applies_from": "2027-01-05T00:00:00.000Z", "cross_sensitivity": {"so2": {"so2": 0.5}}}
    assert inputs == {"readings": inputs["readings"], "t90_s": {"h2s": 12.5}, "calibration": [calibration]}
    expect(group(page, "Calibration")).to_contain_text("response to its own gas is 1")
    assert_accessible(page)
    allow_failed_requests(errors)


def test_an_example_is_started_and_cancelled(page, server):
    visit(page, server, f"{server.add_site()}/models/oil-spill")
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
