"""Nothing is open but health and signing in."""

import re

import httpx
import pytest

from tests.support.air import ago, reading

PAGE = {"X-Requested-With": "downwind"}
PASSWORD = "correct horse battery"


@pytest.fixture
def stranger(server):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        yield client


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def routes(server):
    described = server.api.get(f"{server.url}/openapi.json").json()["paths"]
    found = [
        (method.upper(), re.sub(r"\{\w+\}", "1", path)) for path in described for method in described[path]
    ]
    return [(method, path) for method, path in found if path not in ("/healthz", "/api/v1/session")]


def test_every_route_refuses_the_anonymous_and_a_devices_token(server, stranger):
    device = server.add_device(server.add_site())
    everything = [*routes(server), ("GET", "/openapi.json")]
    assert len(everything) > 25
    for method, path in everything:
        wrong = server.token if path == "/api/v1/readings" else device["token"]
        for headers in ({}, bearer("0" * 40), bearer(wrong)):
            response = stranger.request(method, path, headers=headers, content=b"{")
            assert (response.status_code, response.headers["content-type"]) == (
                401,
                "application/problem+json",
            ), path
    assert stranger.get("/healthz").status_code == stranger.get("/").status_code == 200


def test_every_change_needs_its_role(server, stranger):
    viewer, operator = (server.post("tokens", role=role)["token"] for role in ("viewer", "operator"))
    for method, path in routes(server):
        if method != "GET" and path != "/api/v1/readings":
            assert stranger.request(method, path, headers=bearer(viewer), json={}).status_code == 403, path
            refused = stranger.request(method, path, headers=bearer(operator), json={}).status_code == 403
            assert refused == (not re.search("/alarms/|/files$|/imports$|^/ogc/", path)), path
    assert stranger.get("/api/v1/sites", headers=bearer(viewer)).status_code == 200
    assert stranger.get("/api/v1/tokens", headers=bearer(operator)).status_code == 403


def test_a_user_signs_in_handles_an_alarm_by_name_and_signs_out(server, stranger):
    server.run("user", "create", "值班员", "--role", "operator", input=f"{PASSWORD}\n")
    site = server.add_site()
    server.send(server.add_device(site), reading(ago(1), grade="severe"))
    close = f"/api/v1/alarms/{server.alarms(site)[0]['id']}/close"

    signed = stranger.post("/api/v1/session", json={"name": "值班员", "password": PASSWORD})
    assert "HttpOnly" in signed.headers["set-cookie"]
    assert stranger.post(close, json={"reason": "forged by another page"}).status_code == 403
    assert stranger.post(close, json={"reason": " "}, headers=PAGE).status_code == 422
    closed = stranger.post(close, json={"reason": "valve shut"}, headers=PAGE).json()
    assert (closed["state"], closed["closed_by"], closed["closed_reason"]) == (
        "closed",
        "值班员",
        "valve shut",
    )
    assert stranger.post(close, json={"reason": "again"}, headers=PAGE).status_code == 409
    assert server.alarms(site, state="active") == []

    cookies = dict(stranger.cookies)
    stranger.delete("/api/v1/session", headers=PAGE)
    stranger.cookies.update(cookies)
    assert stranger.get("/api/v1/sites").status_code == 401


def test_revoking_a_token_signs_its_browsers_out(server, stranger):
    token = server.post("tokens", role="viewer", name="wall screen")["token"]
    assert stranger.post("/api/v1/session", json={"token": token}).json()["name"] == "wall screen"
    server.run("token", "revoke", server.get("tokens")["items"][-1]["id"])
    assert stranger.get("/api/v1/sites").status_code == 401
    assert stranger.get("/api/v1/sites", headers=bearer(token)).status_code == 401


def test_there_is_no_default_password_and_guessing_is_slowed(stranger):
    statuses = [
        stranger.post("/api/v1/session", json={"name": "admin", "password": "admin"}).status_code
        for _ in range(12)
    ]
    assert statuses[0] == 401
    assert set(statuses) == {401, 429}


def test_a_short_password_is_refused(server):
    done = server.run("user", "create", "someone", "--role", "viewer", input="short\n", check=False)
    assert (done.returncode, "10 to" in done.stderr) == (2, True)
