"""The far ends that the simulator's tests send to, and a small scenario."""

import json
import re
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from downwind_sim.link import Credentials
from downwind_sim.scenario import Scenario

LOGIN = Credentials("one", "its-token", "123456")
START_MS = 1_700_000_000_000


def small(drone=None, **changes):
    """One drone, about two minutes, through one SO2 leak."""
    survey = {
        "pattern": "lawnmower",
        "height_m": 2,
        "east_m": [0, 100],
        "north_m": [-20, 20],
        "spacing_m": 10,
    }
    usual = {
        "seed": 1,
        "site": {"id": "yard", "name": "Yard", "timezone": "Asia/Shanghai", "lat": 39, "lon": 117},
        "air": {"wind_speed_ms": 3, "wind_from_deg": 270},
        "sources": [{"at_m": [10, 0], "height_m": 2, "rate_g_s": {"so2": 2}}],
        "drones": [
            {"id": "one", "transport": "mqtt", "home_m": [-5, -20], "passes": [survey], **(drone or {})}
        ],
    }
    return Scenario.model_validate(usual | changes)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def framed(segment):
    """Bit by bit from the standard, so that it also checks the simulator's table."""
    register = 0xFFFF
    for byte in segment.encode():
        register = (register >> 8) ^ byte
        for _ in range(8):
            register = (register >> 1) ^ 0xA001 if register % 2 else register >> 1
    return f"##{len(segment):04}{segment}{register:04X}\r\n".encode()


def fields(frame):
    segment = frame[6:-6].decode()
    assert framed(segment) == frame
    return dict(re.findall(r"([\w-]+)=([^;,&]*)", segment))


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
        thread.join()


class Hj212Server(socketserver.ThreadingTCPServer):
    """Keeps each frame's fields. `conduct(count)` is "answer", "ignore" or "hang up" for the count-th."""

    daemon_threads = True

    def __init__(self, conduct=lambda count: "answer", tls=None):
        super().__init__(("127.0.0.1", 0), _Hj212Handler)
        self.port = self.server_address[1]
        self.conduct = conduct
        self.frames = []
        self.answered = set()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)


class _Hj212Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            for line in self.rfile:
                if not line.endswith(b"\r\n"):
                    return
                frame = fields(line) | {"received_s": time.time()}
                self.server.frames.append(frame)
                head = f"QN={frame['QN']};ST=91;CN=%d;PW={frame['PW']};MN={frame['MN']};Flag=4;CP=&&%s&&"
                if frame["PW"] != LOGIN.hj212_password:
                    self.wfile.write(framed(head % (9011, "QnRtn=3")))
                    return
                conduct = self.server.conduct(len(self.server.frames))
                if conduct == "hang up":
                    return
                if conduct == "answer":
                    self.server.answered.add(int(frame["seq-Rtd"]))
                    self.wfile.write(framed(head % (9014, "")))


@contextmanager
def subscriber(port, receipt=lambda readings: False, login=None):
    """Yields the list of readings that reach the broker. Confirms the newest if `receipt` of the list."""
    readings = []
    subscribed = threading.Event()

    def on_message(client, _, message):
        readings.append(json.loads(message.payload) | {"topic": message.topic, "received_s": time.time()})
        if receipt(readings):
            topic = message.topic.replace("readings", "receipts")
            client.publish(topic, "not a receipt", qos=1)
            client.publish(topic, json.dumps({"seq": [readings[-1]["seq"]]}), qos=1)

    client = Client(CallbackAPIVersion.VERSION2, "listener", clean_session=False)
    if login:
        client.username_pw_set(*login)
    client.on_connect = lambda *_: client.subscribe("downwind/+/readings", qos=1)
    client.on_subscribe = lambda *_: subscribed.set()
    client.on_message = on_message
    client.reconnect_delay_set(0.05, 0.05)
    client.connect("127.0.0.1", port)
    client.loop_start()
    try:
        wait_for(subscribed.is_set)
        yield readings
    finally:
        client.disconnect()
        client.loop_stop()
