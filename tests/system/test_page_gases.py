"""The page shows the gases that a site has, whichever and however many they are."""

import re

from playwright.sync_api import expect

from tests.support.browser import (
    assert_accessible,
    button,
    follow,
    forget_failed_requests,
    open_readings,
    panel,
    search_and_choose,
    visit,
)
from tests.support.server import wait_for
from tests.system.maps import CLEAN, painted, reading

AMMONIA_ALONE = dict.fromkeys(CLEAN) | {"nh3_ppm": 2}
TEN_MORE = {
    "cl2_ppm": 0.02,
    "hcl_ppm": 0.1,
    "hf_ppm": 0.02,
    "ph3_ppm": 0.01,
    "vinyl_chloride_ppm": 3,
    "ch4_ppm": 2.1,
    "co2_ppm": 430,
    "o2_pct": 20.9,
    "lel_pct": 0.5,
    "voc_ppm": 0.1,
}


def chart_titles(page):
    return page.get_by_role("figure").get_by_role("heading")


def assert_no_sideways_scrolling(page):
    """A wide table may scroll inside its panel, but the view may not."""
    overflow = "element => element.scrollWidth - element.clientWidth"
    assert [page.locator(part).evaluate(overflow) for part in ("html", "main")] == [0, 0]


def test_an_ammonia_site_has_one_chart_and_names_a_required_gas_that_was_not_measured(page, server):
    site = server.add_site(gases=["nh3"])
    server.send(server.add_device(site), reading(**AMMONIA_ALONE))
    visit(page, server, site)
    open_readings(page)
    expect(chart_titles(page)).to_have_text(["NH₃"])
    expect(panel(page, "Latest readings").get_by_role("row").nth(1)).to_contain_text("Safe")
    expect(page.get_by_role("main")).not_to_contain_text(re.compile("SO₂|not measured:", re.IGNORECASE))

    follow(page, "Settings")
    # A name that is typed but not chosen must not be dropped in silence.
    page.get_by_label("Add a gas").fill("chlor")
    expect(page.locator("input:invalid")).to_have_count(1)
    assert_accessible(page)
    page.get_by_role("option", name="Cl₂ Chlorine").click()
    button(page, "Save").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    assert server.get(f"sites/{site}")["gases"] == ["nh3", "cl2"]
    follow(page, "Map")
    expect(panel(page, "Peaks")).to_contain_text("Required, but not measured: Cl₂")
    expect(chart_titles(page)).to_have_text(["NH₃"])


def test_chlorine_that_arrives_at_an_open_default_site_gives_a_chart_a_red_zone_and_an_alarm(page, server):
    site = server.add_site()
    drone = server.add_device(site)
    server.send(drone, reading(ago_s=5))
    visit(page, server, site)
    open_readings(page)
    expect(chart_titles(page)).to_have_count(len(CLEAN))
    server.send(drone, reading(cl2_ppm=50))
    expect(page.get_by_role("figure").first).to_contain_text("Cl₂peak 50 ppm")
    expect(panel(page, "Active alarms")).to_contain_text("SevereCl₂")
    wait_for(lambda: painted(page, "severe"))
    page.get_by_label("Gas", exact=True).select_option(label="Cl₂ only")
    button(page, "Show on map").click()
    expect(page.get_by_role("complementary", name="Zone").get_by_role("row").nth(1)).to_contain_text("Cl₂50")


def test_too_little_oxygen_is_the_worst_value_and_normal_air_is_no_hazard(page, server):
    site = server.add_site()
    drone = server.add_device(site)
    server.send(drone, reading(ago_s=9, o2_pct=20.9))
    visit(page, server, site)
    open_readings(page)
    oxygen = page.get_by_role("figure", name=re.compile("^O₂"))
    expect(oxygen).to_contain_text("lowest 20.9 %")
    expect(page.locator("main mark")).to_have_count(0)
    button(page, "Key").click()
    expect(panel(page, "Grades")).to_contain_text("oxygen")
    for ago_s, share in [(8, 15.5), (7, 15.5), (6, 15.5), (5, 15), (4, 21)]:
        server.send(drone, reading(north_m=30 * (share == 21), ago_s=ago_s, o2_pct=share))

    for _ in ("from the stream", "from the history"):
        expect(page.get_by_role("figure").first).to_contain_text("O₂lowest 15 %Light≤19.5 ≥23.5")
        expect(oxygen.locator("mark")).to_have_class("moderate")
        expect(panel(page, "Active alarms").locator(".extreme strong").first).to_have_text("15 %")
        page.reload()
    button(page, "Acknowledge").click()
    page.get_by_role("textbox").fill("Crew withdrawn")
    button(page, "Acknowledge").click()
    expect(page.locator("q")).to_have_text("Crew withdrawn")
    follow(page, "Flights")
    expect(page.locator("th.number").nth(3)).to_have_text("O₂ (%)")
    expect(page.locator("td mark")).to_have_text(["15"])


def test_sixteen_gases_fit_a_desktop_and_a_phone_with_the_worst_first(page, server):
    site = server.add_site()
    drone = server.add_device(site)
    server.send(drone, reading(**TEN_MORE | {"lel_pct": 60, "ph3_ppm": 0.5}))
    visit(page, server, site)
    open_readings(page)
    expect(chart_titles(page)).to_have_count(16)
    expect(panel(page, "Latest readings")).to_be_in_viewport()
    page.set_viewport_size({"width": 375, "height": 740})
    assert chart_titles(page).all_inner_texts()[:2] == ["LEL", "PH₃"]
    expect(page.get_by_role("figure").first).to_contain_text("peak 60 %LEL")
    assert_no_sideways_scrolling(page)
    assert_accessible(page)
    for view, shown in [
        (f"devices/{drone['id']}", "LEL (%LEL)60"),
        ("flights", "Vinyl chloride"),
        ("settings/site", "Vinyl chloride"),
        ("settings/grading", "≤19.5 ≥23.5"),
        ("settings/gases", "CAS 7782-50-5"),
    ]:
        page.goto(f"{server.url}/#/sites/{site}/{view}")
        expect(page.get_by_role("main")).to_contain_text(shown)
        assert_no_sideways_scrolling(page)


def test_an_admin_defines_a_gas_and_gives_a_terminal_a_sensor_for_it(page, server, errors):
    site = server.add_site(limits="gbz2")
    drone = server.add_device(site)
    visit(page, server, f"{site}/settings/gases")
    entry = page.get_by_role("main").get_by_role("listitem")
    page.get_by_role("searchbox").fill("甲烷")
    expect(entry.first).to_contain_text(re.compile("^Methane.*Borrowed from aegl-60min"))
    button(page, "Define a gas").click()
    typed = {
        "English name": "Page test gas",
        "ID": "page_gas",
        "CAS number": "12345",
        "Light from (ppm)": "1",
        "Moderate from (ppm)": "5",
        "Severe from (ppm)": "20",
        "Source of the limits": "A made-up data sheet",
    }
    for label, value in typed.items():
        page.get_by_label(label, exact=True).fill(value)
    button(page, "Save").click()
    cas = page.get_by_label("CAS number", exact=True)
    expect(cas).to_have_attribute("aria-invalid", "true")
    assert_accessible(page)
    forget_failed_requests(errors)
    cas.clear()
    button(page, "Save").click()
    expect(entry).to_have_text([re.compile("Page test gas Defined here.*Severe20 ppmA made-up data sheet")])

    page.goto(f"{server.url}/#/sites/{site}/devices/{drone['id']}")
    button(page, "Settings").click()
    search_and_choose(page.get_by_label("Add a sensor"), "page test")
    unit = page.get_by_label("Page test gas Unit")
    expect(unit).not_to_contain_text("mg/m³")  # It has no molar mass.
    unit.select_option("ppb")
    button(page, "Save settings").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    server.send(drone, reading(page_gas=25_000))
    expect(panel(page, "Latest reading")).to_contain_text("Page test gas (ppm)25")
    expect(page.get_by_role("complementary", name="Alarms")).to_contain_text("SeverePage test gas")
