"""An alarm is seen wherever its user is, and a form covers only what it showed."""

from playwright.sync_api import expect

from tests.support.air import ago, at, reading
from tests.support.browser import (
    assert_accessible,
    button,
    forget_failed_requests,
    panel,
    visit,
)
from tests.support.server import wait_for
from tests.system.test_page import COUNT_BEEPS


def test_another_sites_alarm_sounds_and_stands_in_a_banner(page, server):
    here, there = server.add_site(), server.add_site(name="<b>Tank</b> farm")
    page.add_init_script(COUNT_BEEPS)
    visit(page, server, f"{here}/devices")
    page.get_by_role("heading").first.click()
    server.send(server.add_device(there), {"h2s_ppm": 500})
    banner = page.get_by_role("complementary", name="Alarms to acknowledge")
    # Other tests' sites share this server, and their alarms may stand in the banner too.
    entry = banner.locator(f'a[href="#/sites/{there}/alarms"]')
    expect(entry).to_contain_text("SevereH₂S<b>Tank</b> farm", timeout=8000)
    wait_for(lambda: page.evaluate("beeps"))
    assert_accessible(page)

    entry.click()
    button(page, "Acknowledge").click()
    page.get_by_role("textbox").fill("Crew sent")
    button(page, "Acknowledge").click()
    expect(page.locator("q")).to_have_text("Crew sent")
    page.goto(f"{server.url}/#/sites/{here}/map")
    expect(page.locator(".link-live")).to_be_visible()
    expect(entry).to_have_count(0)


def test_a_close_form_is_refused_once_its_alarm_has_turned_severe(page, server, errors):
    site = server.add_site()
    monitor = server.add_device(site, position=at(0))
    server.send(monitor, reading(ago(9), h2s_ppm=1.2))
    visit(page, server, f"{site}/alarms")
    alarm = panel(page, "Active alarms").get_by_role("listitem")
    button(alarm, "Close alarm").click()
    alarm.get_by_role("textbox").fill("Only a whiff")
    server.send(monitor, [reading(ago(5), h2s_ppm=600)])
    server.send(monitor, [reading(ago(4), h2s_ppm=1500)])
    expect(alarm).to_contain_text("has sounded again since you opened the form")
    button(alarm, "Close alarm").click()
    expect(alarm).to_contain_text("look at it once more")
    expect(alarm.locator(".extreme strong")).to_have_text(["1,500 ppm", "1.2 ppm"])
    (stored,) = server.alarms(site)
    assert (stored["grade"], stored["state"]) == ("severe", "open")
    forget_failed_requests(errors)

    button(alarm, "I have read it").click()
    button(alarm, "Close alarm").click()
    expect(panel(page, "Closed alarms")).to_contain_text("Only a whiff")
    page.goto(f"{server.url}/#/sites/{site}/alarms?alarm={stored['id']}")
    expect(panel(page, f"Alarm {stored['id']}")).to_contain_text("Only a whiff")
