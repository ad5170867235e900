"""Real clients against the whole server."""

import json
import socket
import ssl
import subprocess
from datetime import UTC

import httpx
import pytest
import trustme

from downwind_sim import hj212
from downwind_sim.link import Credentials
from tests.support.air import ago, reading
from tests.support.browser import button, visit
from tests.support.load import connect_packet
from tests.support.server import Server, wait_for


def publish(server, topic, message, *options):
    command = [
        "mosquitto_pub",
        "-h",
        "127.0.0.1",
        "-p",
        str(server.mqtt_port),
        "-t",
        topic,
        "-m",
        json.dumps(message),
    ]
    return subprocess.run([*command, *map(str, options)], capture_output=True, timeout=60).returncode


def frame(device, one):
    credentials = Credentials(device["id"], device["token"], device["hj212_password"])
    return hj212.data_frame(one, hj212.stamp(one["time"], UTC), credentials, UTC)


def test_mosquitto_pub_in_every_version_and_quality(server):
    site = server.add_site()
    device = server.add_device(site)
    for seq, (version, qos) in enumerate((version, qos) for version in ("311", "5") for qos in (0, 1, 2)):
        options = "-u", device["id"], "-P", device["token"], "-V", version, "-q", qos
        assert publish(server, f"downwind/{device['id']}/readings", reading(ago(9), seq=seq), *options) == 0
        if qos:  # acknowledged means stored
            assert len(server.readings(site)) == seq + 1


def test_a_thingsboard_terminal_works_unchanged(server):
    site = server.add_site()
    device = server.add_device(site, keys={"gas1": "h2s"}, channels={"h2s": {"unit": "ppb"}})
    values = {"gas1": 60_000, "latitude": 39.06, "longitude": 117.14, "battery": 80}
    assert (
        publish(
            server,
            "v1/devices/me/telemetry",
            {"ts": 1000 * ago(5), "values": values},
            "-u",
            device["token"],
            "-q",
            1,
        )
        == 0
    )
    assert [(zone["h2s_ppm"], zone["grade"]) for zone in server.zones(site)] == [(60, "severe")]


def test_keys_that_come_one_a_connection_are_joined(server):
    site = server.add_site()
    device, ts = server.add_device(site), 1000 * ago(5)
    for key, value in {"h2s_ppm": 60, "latitude": 39.06, "longitude": 117.14}.items():
        message = {"ts": ts, "values": {key: value}}
        assert publish(server, "v1/devices/me/telemetry", message, "-u", device["token"]) == 0
    assert [(zone["h2s_ppm"], zone["grade"]) for zone in wait_for(lambda: server.zones(site))] == [
        (60, "severe")
    ]


def test_thingsboards_http_route_joins_keys_and_shows_its_token_nowhere(server):
    site = server.add_site()
    device, ts = server.add_device(site, channels={"nh3": {"unit": "ng_m3"}}), 1000 * ago(5)
    token, wrong = device["token"], "0123456789" * 4

    def post(message, token=token):
        return httpx.post(f"{server.url}/api/v1/{token}/telemetry", json=message, trust_env=False)

    messages = [{"ts": ts, "values": {key: one}} for key, one in {"nh3": 2e9, "lat": 39, "lon": 117}.items()]
    assert post(messages[0]).status_code == 200
    assert [row["grade"] for row in server.readings(site)] == ["severe"]
    assert [post(message).status_code for message in messages[1:]] == [200, 200]
    assert [zone["grade"] for zone in wait_for(lambda: server.zones(site))] == ["severe"]
    assert [post(message).status_code for message in messages] == [200] * 3
    assert post({"ts": ts + 1000, "values": {"so2_ng_m3": 5000, "co_ppm": 1}}).json()["stored"] == 1
    assert len(server.readings(site)) == 3  # the gas alone, the joined reading, and the last

    answers = [post({"so2_ppm": 1}, wrong), post([1]), post({token: 1, "x": 2}), post("x" * 5_000_000)]
    assert [answer.status_code for answer in answers] == [401, 200, 200, 413]
    metrics = server.api.get(f"{server.url}/metrics").text
    shown = [server.log, metrics, server.get(f"devices/{device['id']}/problems"), *(a.text for a in answers)]
    assert token not in str(shown)
    assert wrong not in str(shown)


def test_the_devices_page_offers_nanograms(page, server):
    site = server.add_site()
    device = server.add_device(site)
    visit(page, server, f"{site}/devices/{device['id']}")
    button(page, "Settings").click()
    page.get_by_label("NH₃ Unit").select_option(label="ng/m³")
    button(page, "Save settings").click()
    wait_for(
        lambda: server.get(f"devices/{device['id']}")["channels"].get("nh3", {}).get("unit") == "ng_m3", 20
    )


def test_a_site_named_telemetry_still_needs_a_person(server):
    site = server.add_site("telemetry")
    assert httpx.get(f"{server.url}/api/v1/sites/{site}", trust_env=False).status_code == 401
    assert server.get(f"sites/{site}")["id"] == site


def test_joined_split_and_damaged_frames_all_land_and_a_copy_by_http_is_a_duplicate(any_server):
    site = any_server.add_site()
    device = any_server.add_device(site)
    flight = [reading(1000 * ago(50 - seq), seq=seq) for seq in range(4)]
    first, second, third, fourth = (frame(device, one) for one in flight)
    with (
        socket.create_connection(("127.0.0.1", any_server.hj212_port)) as link,
        link.makefile("rb") as answers,
    ):
        link.sendall(b"modem 4711" + first + second[:-6] + b"FFFF\r\n" + third + fourth[:40])
        link.sendall(fourth[40:])
        assert [b"CN=9014" in answers.readline() for _ in range(3)] == [True] * 3
    assert [row["seq"] for row in any_server.readings(site)] == ["0", "2", "3"]
    assert any_server.send(device, flight) == {"stored": 1, "duplicates": 3, "rejected": []}
    (problem,) = any_server.get(f"devices/{device['id']}/problems")["items"]
    assert "CRC" in problem["reason"]
    assert device["hj212_password"] not in problem["message"]


@pytest.mark.parametrize("method", ["POST", "DELETE"])
def test_rotating_or_revoking_ends_connections(server, method):
    device = server.add_device(server.add_site())
    with (
        socket.create_connection(("127.0.0.1", server.mqtt_port), 60) as mqtt,
        socket.create_connection(("127.0.0.1", server.hj212_port), 60) as gprs,
    ):
        mqtt.sendall(connect_packet(device))
        gprs.sendall(frame(device, reading(1000 * ago(1), seq=1)))
        assert all((mqtt.recv(999), gprs.recv(999)))
        assert server.api.request(method, f"devices/{device['id']}/credentials").is_success
        assert mqtt.recv(999) == gprs.recv(999) == b""
    assert (
        server.api.post(
            "readings", json={}, headers={"Authorization": f"Bearer {device['token']}"}
        ).status_code
        == 401
    )
    assert publish(server, "x", {}, "-u", device["id"], "-P", device["token"]) != 0
    if method == "POST":
        (problem,) = wait_for(lambda: server.get(f"devices/{device['id']}/problems")["items"])
        assert "sign-in refused" in problem["reason"]


def test_one_certificate_serves_all_three_ports(tmp_path):
    authority, ca_file, pem = trustme.CA(), tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    trust = ssl.create_default_context(cafile=ca_file)
    with Server(tmp_path, verify=trust, tls_certificate=pem) as server:
        site = server.add_site()
        device = server.add_device(site)
        options = (
            f"downwind/{device['id']}/readings",
            reading(ago(3)),
            "-u",
            device["id"],
            "-P",
            device["token"],
            "-q",
            1,
        )
        assert publish(server, *options) != 0
        assert publish(server, *options, "--cafile", ca_file) == 0
        with trust.wrap_socket(
            socket.create_connection(("127.0.0.1", server.hj212_port)), server_hostname="127.0.0.1"
        ) as link:
            link.sendall(frame(device, reading(1000 * ago(1), seq=1)))
            assert b"CN=9014" in link.recv(999)
        assert [row["way"] for row in server.readings(site)] == ["mqtt", "hj212"]
        assert "Secure" in server.api.post("session", json={"token": server.token}).headers["set-cookie"]


def test_endless_http_headers_are_cut_off(server):
    with socket.create_connection(("127.0.0.1", server.http_port), 60) as link:
        link.sendall(b"GET /healthz HTTP/1.1\r\nX-Long: ")
        with pytest.raises(ConnectionError):
            list(map(link.sendall, [b"a" * 50_000] * 2000))
    assert server.health().status_code == 200
