import pytest

from tests.support.browser import browser, errors, hosts, page

__all__ = ["browser", "errors", "hosts", "page"]


@pytest.fixture(autouse=True)
def _no_alarms_of_earlier_tests(request):
    """A page shows every site's alarms, and the tests share their server."""
    if {"page", "server"} <= set(request.fixturenames):
        server = request.getfixturevalue("server")
        for site in server.get("sites")["items"]:
            if site["alarms"]["silent_s"] < 86_400:
                server.api.patch(
                    f"sites/{site['id']}", json={"alarms": {"silent_s": 86_400}}
                ).raise_for_status()
        for alarm in server.get("alarms", limit=10_000)["items"]:
            server.post(f"alarms/{alarm['id']}/acknowledge", reason="An earlier test's")
