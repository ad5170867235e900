"""The live map's gases, solids, estimate and boundary, and the replay of a flight."""

import pytest
from playwright.sync_api import expect

from downwind.estimates.answer import Answer
from tests.support.browser import allow_failed_requests, assert_accessible, button, panel, visit
from tests.support.server import wait_for
from tests.system.maps import greenish, painted, place, reading, spot, tap


def card(page, name):
    return page.get_by_role("complementary", name=name)


def test_one_gas_keeps_other_hazards_in_sight_and_3d_stands_on_breathing_air(page, server):
    site = server.add_site()
    drone = server.add_device(site, "map-leak")
    server.send(drone, reading(so2_ppm=0.3, co_ppm=400, wind_speed_ms=4, wind_from_deg=270))
    server.send(
        server.add_device(site), [reading(0, 30, height_m=20), reading(0, 60, 90, height_m=20, so2_ppm=2)]
    )
    visit(page, server, site)
    expect(page.locator(".wind")).to_have_text("Wind 4.0 m/sfrom W, 270°")
    wait_for(lambda: painted(page, "severe"))

    page.get_by_label("Gas", exact=True).select_option("so2")
    expect(page.get_by_text("SO₂ only: not a map of where to walk.")).to_be_visible()
    wait_for(lambda: painted(page, "light", "severe"))
    tap(page, *spot(page, page.get_by_text("map-leak")))
    expect(card(page, "Zone").get_by_role("heading").first).to_have_text("Severe")
    expect(card(page, "Zone")).to_contain_text("0.3 ppm reaches the light limit")
    assert_accessible(page)
    button(card(page, "Zone"), "Close").click()

    button(page, "10–30 m").click()
    wait_for(lambda: painted(page, "safe"))
    button(page, "3D").click()
    expect(page.get_by_text("The floor shows 0–3 m.")).to_be_visible()
    expect(page.get_by_text("map-leak · 1.5 m")).to_be_visible()
    wait_for(lambda: not painted(page, "safe"))


def test_an_estimate_is_green_only_while_it_is_ready_and_can_be_fetched(page, server, errors):
    def square(grade, east_m):
        ring = [
            place(north, east_m + east) for north, east in ((20, 0), (20, 40), (60, 40), (60, 0), (20, 0))
        ]
        geometry = {"type": "Polygon", "coordinates": [[[at["lon"], at["lat"]] for at in ring]]}
        return {"type": "Feature", "properties": {"grade": grade}, "geometry": geometry}

    site = server.add_site()
    server.send(server.add_device(site, "map-guess"), reading(so2_ppm=2))
    rates = {"rate_g_s": 5, "rate_low_g_s": 2, "rate_high_g_s": 9}
    answer = server.get(f"sites/{site}/estimate") | {
        "state": "ready",
        "height_m": 1.5,
        "features": [square("safe", -50), square("severe", 10)],
        "sources": [
            {**place(40, 30), "radius_m": 12, "gas": "so2", **rates},
            {**place(42, 30), "radius_m": 9, "gas": "co", **dict.fromkeys(rates)},
        ],
        "waypoints": [{**place(-20), "height_m": None}],
        "wind": {"from_deg": 0, "speed_ms": 2},
    }
    Answer.model_validate(answer)
    page.route("**/estimate?*", lambda route: route.fulfill(json=answer, status=answer.get("status", 200)))

    def answers(**changes):
        answer.update(changes)
        page.evaluate("document.dispatchEvent(new Event('visibilitychange', {bubbles: true}))")

    visit(page, server, site)
    wait_for(lambda: greenish(page) > 1000)
    assert not painted(page, "safe"), "it must not look measured"
    expect(page.locator(".wind")).to_contain_text("from N, 0° · estimated")
    expect(page.get_by_role("img", name="Waypoint 1")).to_be_visible()
    x, y = spot(page, page.get_by_text("map-guess"))
    tap(page, x - 90, y - 120)
    expect(page.get_by_text("Likely clean, but not known to be safe")).to_be_visible()
    for changes in ({"state": "stale"}, {"status": 503}):
        answers(**changes)
        expect(page.get_by_text("Out of date")).to_be_visible()
        wait_for(lambda: greenish(page) < 50)
        expect(page.locator(".pin").get_by_text("Likely source")).to_have_count(1)
        answers(state="ready", status=200)
        wait_for(lambda: greenish(page) > 1000)
    page.locator("summary", has_text="Estimated, not measured").click()
    expect(page.get_by_text("About 5 g/s (2 to 9)")).to_be_visible()
    page.get_by_label("Estimated zones").uncheck()
    wait_for(lambda: greenish(page) < 300)  # the key keeps its swatch
    allow_failed_requests(errors)


def test_an_admin_draws_a_boundary_and_moves_and_removes_its_corners(page, server):
    site = server.add_site()
    server.send(server.add_device(site, "map-corner"), reading())
    visit(page, server, site)
    wait_for(lambda: painted(page, "safe"))
    x, y = spot(page, page.get_by_text("map-corner"))
    button(page, "Layers").click()
    button(page, "Draw boundary").click()
    for right, down in ((60, -90), (160, -90)):
        tap(page, x + right, y + down)
    button(page, "Save boundary").click()
    expect(page.get_by_role("alert")).to_contain_text("at least three corners")
    for right, down in ((160, 60), (20, 60), (110, -130)):
        tap(page, x + right, y + down)

    button(page, "Remove corner 2").click()  # the last one tapped, which went into the nearest side
    button(page, "Remove corner 1").hover()
    page.mouse.down()
    area = page.locator(".map-area").bounding_box()
    page.mouse.move(area["x"] + x, area["y"] + y)
    page.mouse.up()
    button(page, "Save boundary").click()
    expect(card(page, "Site boundary")).to_be_hidden()
    first, second, third, _ = server.get(f"sites/{site}")["boundary"]
    assert first == pytest.approx([place()["lon"], place()["lat"]], abs=1e-5)
    assert second[0] == pytest.approx(third[0], abs=1e-6)


def test_a_flight_is_listed_and_replayed_with_no_green(page, server):
    site = server.add_site()
    drone = server.add_device(site)
    visit(page, server, f"{site}/flights")
    expect(page.get_by_text("No flights yet.")).to_be_visible()
    flown = [
        reading(0, s, 100 - s, so2_ppm=2 if s > 80 else 0.01, co_ppm=1 + s / 100) for s in range(0, 91, 5)
    ]
    server.send(drone, flown)
    page.reload()
    expect(page.get_by_role("row").nth(1)).to_contain_text("Moderate1 min 30 s19")
    page.get_by_role("link", name="Replay").click()

    expect(page.get_by_role("heading", name="Replay: this is not the air now")).to_be_visible()
    wait_for(lambda: painted(page, "was-safe", "moderate"))
    assert greenish(page) < 50
    assert_accessible(page)
    page.get_by_role("slider").fill("30")
    wait_for(lambda: painted(page, "was-safe", without=["moderate"]))
    button(page, "60×").click()
    button(panel(page, "Timeline"), "Play").click()
    wait_for(lambda: painted(page, "moderate"))
    expect(button(page, "Play")).to_be_visible()
