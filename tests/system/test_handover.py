"""Handing a site over, in the browser."""

import pypdfium2
from playwright.sync_api import expect

from tests.support.air import ago, reading
from tests.support.browser import assert_accessible, button, panel, speak_chinese, visit


def flown_site(server):
    site = server.add_site(timezone="Asia/Shanghai")
    server.send(server.add_device(site), [reading(ago(7200), 0), reading(ago(60), 3, "severe", so2_ppm=50)])
    return site


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value


def first_page(download):
    return pypdfium2.PdfDocument(download.path())[0].get_textpage().get_text_range()


def test_one_click_gives_the_report_and_each_file_follows_the_period(page, server):
    asked = []
    page.on("response", lambda response: response.url.endswith(".js") and asked.append(response))
    visit(page, server, f"{flown_site(server)}/handover")
    button(page, "Last hour").click()
    page.get_by_label("Remarks").fill("Gate 2 is shut")
    text = first_page(downloaded(page, button(page, "Make the PDF")))
    assert all(words in text for words in ("Gate 2 is shut", "1 (terminals: 1)", "Admin"))
    expect(panel(page, "Reports made").get_by_role("link", name="PDF")).to_be_visible()

    zones = page.get_by_role("link", name="Zones as CSV")
    assert len(downloaded(page, zones).path().read_bytes().splitlines()) == 2
    button(page, "Everything").click()
    assert b",safe," in downloaded(page, zones).path().read_bytes()
    button(page, "Now").click()
    assert b",safe," not in downloaded(page, zones).path().read_bytes()
    assert downloaded(page, button(page, "Zones as GeoTIFF")).suggested_filename.endswith("-at-1.5m.tif")
    assert_accessible(page)
    assert not any("达到{grade}限值" in script.text() for script in asked)


def test_the_page_and_the_report_say_a_reason_in_the_same_chinese(page, server):
    site, reason = flown_site(server), "SO2 浓度 50 ppm，达到重度限值 30 ppm"
    speak_chinese(page)
    visit(page, server, f"{site}/alarms")
    expect(page.get_by_text(reason).first).to_be_visible()
    page.goto(f"{server.url}/#/sites/{site}/handover")
    assert reason in first_page(downloaded(page, button(page, "生成 PDF")))
    assert_accessible(page)
