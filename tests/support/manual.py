"""The manual's pages and their examples."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "web/README.md", *sorted(DOCS.rglob("*.md"))]


def examples_of(page, language="python"):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)
    return list(map(textwrap.dedent, found))


def run_in_shell(example, server, **variables):
    """Returns what it prints. Its default ports become those of `server`, and any failure is an error."""
    example = re.sub(r"http://(127\.0\.0\.1|localhost):8000", server.url, example)
    example = example.replace("mosquitto_pub ", f"mosquitto_pub -p {server.mqtt_port} ")
    strict = 'set -euo pipefail; curl() { command curl --fail-with-body --noproxy "*" "$@"; }\n'
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", strict + example],
        env=server.env | {"PATH": path} | variables,
        cwd=server.folder,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
