"""Many terminals in one light loop, so that the load costs little of the machine that it measures."""

import json
import selectors
import socket
import struct
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from downwind_sim import fleet, hj212, scenario
from downwind_sim.link import Credentials


def flights(devices, readings, end_s=None):
    """For each device, simulated 1 Hz readings of the chemical-plant leak, ending about `end_s`.

    Each device flies its own shifted copy of a survey, so that cells, grades and alarms are all exercised.
    After a hundred devices the same ground is flown again.
    """
    recorded = list(fleet.record(scenario.load("chemical-plant"), datetime.now(UTC)).values())
    start_ms = int((end_s or time.time()) - readings) * 1000
    for device in range(devices):
        survey, shift = recorded[device % len(recorded)], 0.003 * (device % 102 // len(recorded))
        flight = []
        for seq in range(readings):
            reading = {**survey[(seq + 37 * device) % len(survey)], "time": start_ms + 1000 * seq, "seq": seq}
            reading.pop("landed", None)
            if "lat" in reading:
                reading["lat"] = round(reading["lat"] + shift, 7)
            flight.append(reading)
        yield flight


def _string(data):
    return struct.pack(">H", len(data)) + data


def _packet(first, body):
    length, size = bytearray(), len(body)
    while True:
        size, low = divmod(size, 128)
        length.append(low | (128 if size else 0))
        if not size:
            return bytes([first]) + length + body


def connect_packet(device):
    names = (device["id"], device["id"], device["token"])
    return _packet(
        0x10, _string(b"MQTT") + b"\x04\xc2\x00\x00" + b"".join(_string(n.encode()) for n in names)
    )


def publish_packet(device, number, reading):
    topic = _string(f"downwind/{device['id']}/readings".encode())
    payload = json.dumps(reading, separators=(",", ":")).encode()
    return _packet(0x32, topic + struct.pack(">H", number % 65535 + 1) + payload)


@dataclass
class Sender:
    """Sends its messages in order, with at most `window` unacknowledged, and resends after a drop."""

    port: int
    hello: bytes  # empty for HJ 212
    messages: list[bytes]
    window: int
    acknowledged: int = 0
    _sent: int = 0
    _answers: int = 0
    _before: int = 0
    _unsent: bytearray = field(default_factory=bytearray)

    @classmethod
    def mqtt(cls, port, device, readings, window):
        packets = [publish_packet(device, number, reading) for number, reading in enumerate(readings)]
        return cls(port, connect_packet(device), packets, window)

    @classmethod
    def hj212(cls, port, device, readings, window):
        credentials = Credentials(device["id"], device["token"], device["hj212_password"])
        frames = [hj212.data_frame(one, hj212.stamp(one["time"], UTC), credentials, UTC) for one in readings]
        return cls(port, b"", frames, window)

    def open(self):
        link = socket.create_connection(("127.0.0.1", self.port))
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.setblocking(False)
        self._sent = self._before = self.acknowledged
        self._answers, self._unsent = 0, bytearray(self.hello)
        return link

    def heard(self, data):
        if not data:
            raise ConnectionError
        if self.hello:  # CONNACK and each PUBACK are four bytes
            assert self._answers or data[:4] == b"\x20\x02\x00\x00", data[:4]
            self._answers += len(data)
            self.acknowledged = self._before + max(self._answers // 4 - 1, 0)
        else:
            self.acknowledged += data.count(b"\n")

    def push(self, link):
        """Answers whether something is still waiting to be written."""
        end = min(self.acknowledged + self.window, len(self.messages))
        self._unsent += b"".join(self.messages[self._sent : end])
        self._sent = end
        if self._unsent:
            try:
                del self._unsent[: link.send(self._unsent)]
            except BlockingIOError:
                return True
        return bool(self._unsent)


def send_all(senders, timeout_s=300, stop=None):
    """Returns when all is acknowledged or `stop` is set. A sender that cannot connect keeps trying."""
    deadline = time.monotonic() + timeout_s
    away = [sender for sender in senders if sender.acknowledged < len(sender.messages)]
    retry_s = 0.0
    with selectors.DefaultSelector() as selector:
        try:
            while (away or selector.get_map()) and not (stop and stop.is_set()):
                assert time.monotonic() < deadline, "the load did not finish"
                while away and time.monotonic() > retry_s:
                    try:
                        link = away[-1].open()
                    except ConnectionError:
                        retry_s = time.monotonic() + 0.1
                    else:
                        selector.register(link, selectors.EVENT_READ | selectors.EVENT_WRITE, away.pop())
                for key, events in selector.select(0.05):
                    if not _serve(selector, key, events):
                        selector.unregister(key.fileobj)
                        key.fileobj.close()
                        if key.data.acknowledged < len(key.data.messages):
                            away.append(key.data)
        finally:
            for key in selector.get_map().values():
                key.fileobj.close()


def _serve(selector, key, events):
    """Answers whether the connection goes on."""
    sender, link = key.data, key.fileobj
    try:
        if events & selectors.EVENT_READ:
            sender.heard(link.recv(65536))
        wanted = selectors.EVENT_READ | (selectors.EVENT_WRITE if sender.push(link) else 0)
    except ConnectionError:
        return False
    if wanted != key.events:
        selector.modify(link, wanted, sender)
    return sender.acknowledged < len(sender.messages)
