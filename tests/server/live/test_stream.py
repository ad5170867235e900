"""Changes reach the browser, whoever wrote them."""

import time

from tests.support.air import ago, reading
from tests.support.stream import stream


def shown(zones):
    return [feature["properties"]["grade"] for feature in zones["features"]]


def test_the_picture_comes_whole_and_then_by_its_changes(any_server):
    site = any_server.add_site()
    device = any_server.add_device(site)
    any_server.send(device, [reading(ago(200)), reading(ago(10), 1)])
    with stream(any_server, site) as events, stream(any_server, site, height_m=50) as aloft:
        first = events.next("zones")
        assert (first["reset"], shown(first), shown(aloft.next("zones"))) == (True, ["safe", "safe"], [])
        any_server.send(device, reading(ago(0), 2, "severe", seq=7))
        seen = {}
        for name, data in events:
            seen[name] = data
            if {"zones", "readings", "alarms"} <= seen.keys():
                break
    assert [(item["seq"], item["grade"]) for item in seen["readings"]["items"]] == [(7, "severe")]
    assert (seen["zones"]["reset"], shown(seen["zones"])) == (False, ["unknown", "severe"])


def test_green_runs_out_on_the_screen_with_no_new_reading(server):
    site = server.add_site(fresh_s=4)
    with stream(server, site) as events:
        events.next("zones")
        server.send(server.add_device(site), reading(time.time()))
        assert [shown(events.next("zones")) for _ in range(2)] == [["safe"], ["unknown"]]


def test_a_browser_catches_up_or_is_told_to_start_again(server):
    site = server.add_site()
    device = server.add_device(site)
    with stream(server, site) as events:
        server.send(device, reading(ago(3), seq=1))
        events.next("readings")
    with stream(server, site) as other:
        server.send(device, reading(ago(2), seq=2))
        other.next("readings")
    with stream(server, site, {"Last-Event-ID": events.last_id}) as again:
        assert [item["seq"] for item in again.next("readings")["items"]] == [2]
    with stream(server, site, {"Last-Event-ID": "0"}) as late:
        assert next(iter(late))[0] == "reset"


def test_an_import_by_another_process_shows(any_server, tmp_path):
    site, file = any_server.add_site(), tmp_path / "flight.csv"
    file.write_text("time,lat,lon,so2_ppm\n2026-05-01T10:00:00Z,39.06,117.14,3\n")
    with stream(any_server, site) as events:
        events.next("zones")
        any_server.run("import", file, "--site", site)
        assert shown(events.next("zones")) == ["moderate"]


def test_a_flood_is_thinned_to_the_latest_and_the_peaks(server):
    site, start = server.add_site(), ago(6000)
    device, flight = server.add_device(site), [reading(start + seq, seq=seq) for seq in range(5000)]
    flight[1234]["co_ppm"] = 500
    with stream(server, site) as events:
        server.send(device, flight)
        readings = events.next("readings")
    assert {1234, 4999} <= {item["seq"] for item in readings["items"]}
    assert len(readings["items"]) + readings["skipped"] == 5000


def test_a_stream_ends_when_its_token_is_revoked(server):
    token = server.post("tokens", role="viewer")["token"]
    with stream(server, server.add_site(), {"Authorization": f"Bearer {token}"}) as events:
        server.api.delete(f"tokens/{server.get('tokens')['items'][-1]['id']}")
        assert "ping" in [name for name, _ in events]  # which has to end to be counted
