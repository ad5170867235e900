"""A TCP relay on loopback, between Downwind and its database, whose connections a test can silence."""

import select
import socket
import socketserver
import threading
from contextlib import suppress

from sqlalchemy import make_url

from tests.support.background import InBackground


class Cable(InBackground, socketserver.ThreadingTCPServer):
    """A silent connection stays open at both ends, and carries nothing, not even its closing."""

    request_queue_size = 64

    def __init__(self, database_url):
        super().__init__(("127.0.0.1", 0), _Connection)
        url = make_url(database_url)
        self.behind = url.host, url.port
        self.url = url.set(port=self.server_address[1]).render_as_string(hide_password=False)
        self.era, self.is_cut, self.closed = 0, False, threading.Event()
        self._trigger, self.triggered = None, threading.Event()

    def server_close(self):
        self.closed.set()
        super().server_close()

    def silence(self, at=None):
        """Silences the open connections: now, or as soon as these bytes pass in plain text."""
        self._trigger = at
        if at is None:
            self.era += 1
            self.triggered.set()

    def cut(self):
        """New connections are silent too, until `is_cut` is false again."""
        self.is_cut = True
        self.silence()

    def note(self, sent):
        if self._trigger and self._trigger in sent:
            self.silence()


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        cable, era = self.server, None if self.server.is_cut else self.server.era
        if era is None:
            cable.closed.wait()
            return
        with suppress(OSError), socket.create_connection(cable.behind) as upstream:
            other = {self.request: upstream, upstream: self.request}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select(list(other), [], [])[0][0]
                if era != cable.era:
                    cable.closed.wait()
                    return
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)
                if source is self.request:
                    cable.note(data)
