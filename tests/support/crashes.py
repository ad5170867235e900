"""Terminals that send through failures, and the audit of what was acknowledged."""

import threading
import time
from collections import Counter
from contextlib import contextmanager

from tests.support.load import Sender, flights, send_all
from tests.support.server import wait_for


class Trial:
    """Half of the devices speak MQTT and half HJ 212."""

    def __init__(self, server, devices, readings):
        self.server, self.site = server, server.add_site()
        self.senders = {}
        for number, flight in enumerate(flights(devices, readings)):
            device = server.add_device(self.site)
            make, port = (Sender.hj212, server.hj212_port) if number % 2 else (Sender.mqtt, server.mqtt_port)
            self.senders[device["id"]] = make(port, device, flight, 20)

    @property
    def acknowledged(self):
        return sum(sender.acknowledged for sender in self.senders.values())

    @contextmanager
    def under_load(self, readings):
        """Enters once that many more are acknowledged, with more on their way."""
        stop, target = threading.Event(), self.acknowledged + readings
        thread = threading.Thread(target=send_all, args=(list(self.senders.values()), 600, stop))
        thread.start()
        try:
            deadline = time.monotonic() + 120
            while self.acknowledged < target:
                assert time.monotonic() < deadline
                time.sleep(0.002)
            yield
        finally:
            stop.set()
            thread.join()

    def audit(self):
        """How many acknowledged readings are missing, and how many are stored twice."""
        wait_for(lambda: self.server.health().status_code == 200)
        stored = Counter((row["device"], int(row["seq"])) for row in self.server.readings(self.site))
        lost = sum(
            (name, seq) not in stored
            for name, sender in self.senders.items()
            for seq in range(sender.acknowledged)
        )
        return lost, sum(stored.values()) - len(stored)

    def finish(self):
        send_all(list(self.senders.values()))
