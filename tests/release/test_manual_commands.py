"""The manual's links lead somewhere, and its commands work as they are printed."""

import json
import re
import shlex
import shutil

import pytest
import typer.main

from downwind.app.cli.main import app
from downwind_models.registry import find_plugin
from tests.support.manual import DOCS, PAGES, examples_of, run_in_shell
from tests.support.release import FIXTURES
from tests.support.server import Server


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links_of(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)) if "://" not in link]


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for link in links_of(page):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_index_has_every_page():
    pages = {page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")}
    assert pages - set(links_of(DOCS / "README.md")) == {"README.md"}


def printed_commands():
    for page in PAGES:
        for example in examples_of(page, "sh"):
            for line in re.findall(
                r"(?:^|[\s/(])downwind ([^)>\n]*)", example.replace("\\\n", ""), re.MULTILINE
            ):
                yield shlex.split(line, comments=True)


@pytest.mark.parametrize("words", list(printed_commands()), ids=" ".join)
def test_a_printed_command_has_only_options_and_inputs_that_exist(words):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    options = {name for parameter in command.params for name in parameter.opts}
    assert {word for word in words if word.startswith("--")} <= options
    if command.name == "run" and words:
        inputs = {word.partition("=")[0] for word in words if "=" in word}
        assert inputs <= find_plugin(words[0]).inputs.model_fields.keys()


def test_the_examples_for_integrators_run_on_a_server(tmp_path):
    def run(page, index=0, **variables):
        return run_in_shell(examples_of(DOCS / page, "sh")[index], server, **variables)

    with Server(tmp_path) as server:
        shutil.copy(FIXTURES / "imported" / "memory-card.csv", tmp_path / "flight.csv")
        token = re.search(r'"token":"([^"]+)"', run("terminals.md"))[1]
        run("mqtt.md", DEVICE_TOKEN=token)
        assert [reading["so2_ppm"] for reading in server.readings("plant")] == ["0.31"]
        run("wind.md", DEVICE_TOKEN=server.add_device("plant", "mast")["token"])
        assert server.get("sites/plant/wind")["from_deg"] == 250
        assert json.loads(run("rest.md"))["type"] == "FeatureCollection"
        assert json.loads(run("reports.md", TOKEN=server.token))["jobID"]

        start_job, ask_for_results = examples_of(DOCS / "jobs.md", "sh")[0].rstrip().rsplit("\n", 1)
        waiting = "until api $at/ogc/jobs/$job | grep -q successful; do sleep 0.5; done"
        assert "graded.csv" in run_in_shell(f"{start_job}\n{waiting}\n{ask_for_results}", server)

        [requests] = examples_of(DOCS / "threat.md", "http")
        for method, path, body in re.findall(r"^(\w+) +(\S+) *(.*)", requests, re.MULTILINE):
            answer = server.api.request(method, server.url + path, json=json.loads(body or "null"))
        assert answer.json()["reach_m"]["severe"] > 0
