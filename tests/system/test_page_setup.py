"""Setting Downwind up in a real Chromium: the first admin, settings, people, language and theme."""

import re

from playwright.sync_api import expect

from tests.support.browser import allow_failed_requests, assert_accessible, button, panel, visit
from tests.support.server import Server, wait_for

PASSWORD = "a long pass phrase"


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def type_new_password(within, password, again=None):
    within.get_by_label(re.compile("^(New p|P)assword")).fill(password)
    within.get_by_label("Type it again").fill(again or password)


def test_a_new_server_is_set_up_from_the_link_that_it_prints(page, errors, tmp_path):
    with Server(tmp_path) as server:
        link = wait_for(lambda: re.search(r"http\S+/#/welcome/\w+", server.log))[0]
        page.goto(link)
        page.get_by_label("Name").fill("Mei")
        type_new_password(page, PASSWORD, again="a slip of the hand")
        button(page, "Create admin and sign in").click()
        expect(page.get_by_role("alert")).to_have_text("The two passwords differ.")
        assert_accessible(page)
        type_new_password(page, PASSWORD)
        button(page, "Create admin and sign in").click()
        expect(panel(page, "Add site")).to_be_visible()
        assert_accessible(page)

        follow(page, "Settings")
        button(page, "Add user").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_label("Name").fill("<i>Ola")
        type_new_password(dialog, PASSWORD)
        assert_accessible(page)
        button(dialog, "Add user").click()
        page.get_by_label("Role of <i>Ola").select_option("operator")
        expect(page.get_by_label("Role of <i>Ola")).to_have_value("operator")
        button(page.get_by_role("row", name="Mei"), "Remove").click()
        button(dialog, "Remove").click()
        expect(dialog).to_contain_text("Mei is the only admin")
        page.keyboard.press("Escape")
        assert [user["role"] for user in server.get("users")["items"]] == ["operator", "admin"]

        follow(page, "API tokens")
        button(page, "New token").click()
        dialog.get_by_label("Name").fill("Wall screen")
        button(dialog, "Create token").click()
        headers = {"Authorization": f"Bearer {page.locator('.copyable code').inner_text()}"}
        assert server.api.get("session", headers=headers).json()["role"] == "viewer"
        assert_accessible(page)
        button(page.get_by_role("row", name="Wall screen"), "Revoke").click()
        button(dialog, "Revoke").click()
        expect(page.get_by_role("row", name="Wall screen")).to_have_count(0)
        assert server.api.get("sites", headers=headers).status_code == 401

        follow(page, "Your account")
        page.get_by_label("Current password").fill(PASSWORD)
        type_new_password(page, "another long phrase")
        button(page, "Change password").click()
        expect(page.get_by_text("Your password is changed")).to_be_visible()

        follow(page, "Change log")
        expect(page.get_by_role("row").nth(1)).to_contain_text("MeiSet a password")
        page.get_by_role("searchbox").fill("ola")
        expect(page.get_by_role("row")).to_contain_text(
            ["Who", "<i>Olarole viewer → operator", "Added a user"]
        )
        assert_accessible(page)

        button(page, "Sign out").click()
        expect(button(page, "Sign in")).to_be_visible()
        page.goto(link)
        page.get_by_label("Name").fill("Latecomer")
        type_new_password(page, PASSWORD)
        button(page, "Create admin and sign in").click()
        expect(page.get_by_role("alert")).to_contain_text("used up")
        page.goto("about:blank")
    allow_failed_requests(errors)


def test_an_admin_changes_a_site_and_calibrates_a_terminal(page, server):
    site = server.add_site(timezone="Europe/Rome")
    drone = server.add_device(site)["id"]
    before = server.get(f"sites/{site}")
    visit(page, server, f"{site}/settings")
    page.get_by_label("Limit set").select_option("gbz2")
    page.get_by_label("NH₃").uncheck()
    for label, value in {
        "Cell size": "25",
        "Window": "5",
        "Upper band": "20，50",
        "Silent after": "90",
    }.items():
        page.get_by_label(label).fill(value)
    button(page, "Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert_accessible(page)
    assert server.get(f"sites/{site}") == before | {
        "limits": "gbz2",
        "gases": ["so2", "co", "no2", "h2s", "hcn"],
        "cell_m": 25,
        "fresh_s": 300,
        "band_edges_m": [0, 3, 20, 50],
        "alarms": before["alarms"] | {"silent_s": 90},
    }

    follow(page, "Terminals")
    follow(page, drone)
    button(page, "Settings").click()
    button(page, "Add a calibration").click()
    page.get_by_label("Holds from (Europe/Rome)").fill("2026-03-29T03:30")  # summer time has just begun
    page.get_by_label("SO₂ Zero").fill("0.05")
    page.get_by_text("Cross-sensitivity").click()
    page.get_by_label("SO₂ sensor’s response to H₂S").fill("0.2")
    assert_accessible(page)
    calibration = {"zero_ppm": {"so2": 0.05}, "span": {}, "cross_sensitivity": {"so2": {"h2s": 0.2}}}
    for _ in range(2):  # saving the form as it opens changes nothing
        button(page, "Save settings").click()
        expect(panel(page, "Settings")).to_be_hidden()
        saved = server.get(f"devices/{drone}")["calibrations"]
        assert saved == [calibration | {"applies_from": "2026-03-29T01:30:00Z"}]
        button(page, "Settings").click()


def test_language_and_theme_are_chosen_and_kept(page, server):
    site = server.add_site()
    server.send(server.add_device(site), {"h2s_ppm": 75})
    visit(page, server, f"{site}/alarms", server.post("tokens", role="viewer")["token"])
    assert_accessible(page)
    button(page, "Your account").click()
    button(page, "Dark").click()
    button(page, "中文").click()
    alarm = panel(page, "当前报警").get_by_role("listitem").first
    expect(alarm).to_contain_text("重度")
    expect(alarm).not_to_contain_text("limit")
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(page.locator("body")).to_have_css("background-color", "rgb(11, 16, 22)")
    assert_accessible(page)

    follow(page, "设置")
    expect(page.get_by_label("名称")).to_be_disabled()
    expect(page.get_by_role("navigation", name="设置").get_by_role("link")).to_have_text(
        ["场地", "分级", "我的账户"]
    )
    assert_accessible(page)
