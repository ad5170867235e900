"""Node-RED behind Mosquitto, in its fastest form: it inserts batches of 1,000, and grades nothing."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from benchmarks.peers.table import COLUMNS
from tests.support.ports import free_port
from tests.support.server import wait_for

HERE = Path(__file__).parent

_BATCH = f"""
const columns = {json.dumps(COLUMNS)};
const state = context.get("state");
msg.payload.device = msg.topic.split("/")[1];
state.rows.push(columns.map(name => msg.payload[name] ?? null));
const flush = () => {{
    clearTimeout(state.timer);
    node.send({{topic: "INSERT INTO readings ({",".join(COLUMNS)}) VALUES ?", payload: [state.rows]}}, false);
    state.rows = [];
    state.timer = null;
}};
if (state.rows.length >= 1000) flush();
else state.timer ??= setTimeout(flush, 100);
"""


@contextmanager
def node_red(folder, broker_port, database_port, database):
    if not (HERE / "node_modules").exists():
        subprocess.run(["npm", "install", "--no-package-lock", "--ignore-scripts"], cwd=HERE, check=True)
    folder.mkdir(parents=True)
    (folder / "node_modules").symlink_to(HERE / "node_modules")
    flow = [
        {"id": "tab", "type": "tab"},
        {
            "id": "broker",
            "type": "mqtt-broker",
            "broker": "127.0.0.1",
            "port": broker_port,
            "protocolVersion": 4,
        },
        {"id": "db", "type": "MySQLdatabase", "host": "127.0.0.1", "port": database_port, "db": database},
        *(
            {**node, "z": "tab", "x": 100, "y": 100}
            for node in (
                {
                    "id": "in",
                    "type": "mqtt in",
                    "topic": "downwind/+/readings",
                    "qos": "1",
                    "datatype": "json",
                    "broker": "broker",
                    "wires": [["batch"]],
                },
                {
                    "id": "batch",
                    "type": "function",
                    "initialize": 'context.set("state", {rows: [], timer: null});',
                    "func": _BATCH,
                    "outputs": 1,
                    "wires": [["insert"]],
                },
                {"id": "insert", "type": "mysql", "mydb": "db", "wires": [[]]},
            )
        ),
    ]
    (folder / "flows.json").write_text(json.dumps(flow))
    (folder / "flows_cred.json").write_text(json.dumps({"db": {"user": "root", "password": ""}}))
    settings = {
        "uiHost": "127.0.0.1",
        "uiPort": free_port(),
        "flowFile": "flows.json",
        "credentialSecret": False,
        "httpAdminRoot": False,
        "telemetry": {"enabled": False},
    }
    (folder / "settings.js").write_text(f"module.exports = {json.dumps(settings)};")
    log = folder / "log"
    with log.open("w") as out:
        command = ["node", HERE / "node_modules/node-red/red.js", "--userDir", folder]
        process = subprocess.Popen(command, stdout=out, stderr=out)
    try:
        wait_for(lambda: "Connected to broker" in log.read_text())
        yield process
    finally:
        process.kill()
        process.wait()
