"""A real Chromium on the dashboard. Run `npm run build` in web/ after changing the page."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

WEB = Path(__file__).parents[2] / "web"
_FAILED_REQUEST = "Failed to load resource"
AXE = WEB / "node_modules/axe-core/axe.min.js"
_FAULTS = """async () => (await axe.run({ iframes: false, preload: false, resultTypes: ["violations"] }))
    .violations
    .flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.html}\\n${node.failureSummary}`))"""

expect.set_options(timeout=60_000)


def launch(playwright, *more_options):
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    assert chromium, "these tests need chromium-headless-shell or chromium on PATH"
    options = [
        "--enable-unsafe-swiftshader",  # a machine with no graphics card draws WebGL in software
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost",
    ]
    return playwright.chromium.launch(executable_path=chromium, args=[*options, *more_options])


@pytest.fixture(scope="package")
def browser():
    """Shared by all of tests/system. It ends there, since `asyncio.run` cannot be called while it runs."""
    # A tab lives too briefly for JavaScript's optimising compilers to repay their work.
    with sync_playwright() as playwright, launch(playwright, "--js-flags=--max-opt=1") as chromium:
        size = {"width": 1320, "height": 800}
        window = chromium.new_context(viewport=size, locale="en", timezone_id="America/Lima")
        window.set_default_timeout(60_000)
        # It keeps the window open. A new one costs far more than a tab, and has nothing in its cache.
        window.new_page()
        yield window


class _Errors(list):
    requests_may_fail = False

    def note(self, text):
        if not (self.requests_may_fail and text.startswith(_FAILED_REQUEST)):
            self.append(text)


@pytest.fixture
def errors():
    """What the console reported. A test that provokes failed requests takes those out."""
    return _Errors()


@pytest.fixture
def hosts():
    """Where the page sent requests. A test that runs a second server takes that one out."""
    return set()


@pytest.fixture
def page(browser, errors, hosts):
    """A fresh tab. Fails the test on a console error, or on a request to a second host."""

    def note(request):
        hosts.add(request.url.removeprefix("blob:").split("/")[2])

    page = browser.new_page()
    page.on("console", lambda message: message.type == "error" and errors.note(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    browser.on("request", note)
    yield page
    for tab in browser.pages[1:]:
        tab.close()
    browser.remove_listener("request", note)
    browser.clear_cookies()
    session = browser.new_cdp_session(browser.pages[0])
    for host in hosts:
        session.send(
            "Storage.clearDataForOrigin", {"origin": f"http://{host}", "storageTypes": "local_storage"}
        )
    session.detach()
    assert errors == []
    assert len(hosts) == 1, f"the page asked something of another host: {hosts}"


def run_module(path, function, cases):
    """Maps the cases through a JavaScript function outside a browser. Its `page` is the module at `path`."""
    script = f"""
        import {{ json }} from "node:stream/consumers";
        import {{ runnerImport }} from "vite";
        globalThis.localStorage = {{ getItem: () => "en" }};
        const {{ module: page }} = await runnerImport("./src/{path}", {{ configFile: false }});
        console.log(JSON.stringify((await json(process.stdin)).map({function})));
    """
    command = ["node", "--input-type=module", "--eval", script]
    done = subprocess.run(command, cwd=WEB, input=json.dumps(cases), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def forget_failed_requests(errors):
    """A request that fails after this still fails the test."""
    errors[:] = [error for error in errors if not error.startswith(_FAILED_REQUEST)]


def allow_failed_requests(errors):
    """Call it last. It also covers the requests that are still on their way."""
    forget_failed_requests(errors)
    errors.requests_may_fail = True


def sign_in(page, server, token=None):
    body, headers = {"token": token or server.token}, {"X-Requested-With": "downwind"}
    assert page.request.post(f"{server.url}/api/v1/session", data=body, headers=headers).ok


def visit(page, server, route, token=None):
    """Signs in, opens `#/sites/ROUTE`, and waits for the stream."""
    sign_in(page, server, token)
    page.goto(f"{server.url}/#/sites/{route}")
    expect(page.locator(".link-live")).to_be_visible()


def speak_chinese(page):
    """Call it before `visit`."""
    page.add_init_script("if (window === top) localStorage.setItem('downwind.language', 'zh')")


def panel(page, name):
    return page.get_by_role("region", name=name)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def open_readings(page):
    """Opens the charts and the table beside the map. They stay open in that tab."""
    button(page, "Readings").click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def assert_accessible(page):
    """All of axe-core's default rules hold for what the page shows now."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    faults = page.evaluate(_FAULTS)
    assert not faults, "\n\n".join(faults)


def search_and_choose(field, text):
    """Types into a searchable choice, such as that of a gas, and takes its first match."""
    field.fill(text)
    field.press("Enter")
