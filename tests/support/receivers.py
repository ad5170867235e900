"""Listeners on loopback that stand for a webhook, a chat service and a mail server."""

import email
import email.policy
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from aiosmtpd.controller import Controller

from tests.support.ports import free_port


class Call(NamedTuple):
    status: int
    headers: object
    body: bytes
    path: str

    @property
    def json(self):
        return json.loads(self.body)


class Hook(ThreadingHTTPServer):
    """`answer` is given a request's body, and returns a status, or a status and a body."""

    request_queue_size = 100

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.answer = [], lambda _: 200
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}/alarms"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def titles(self):
        """Of what it took as an ntfy server."""
        return [call.json["title"] for call in self.calls if call.status == 200]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        answer = self.server.answer(body)
        status, text = answer if isinstance(answer, tuple) else (answer, "")
        self.server.calls.append(Call(status, self.headers, body, self.path))
        self.send_response(status)
        self.send_header("Location", "/sign-in")
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        """Where a redirection leads."""
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class Mailbox:
    """`refusals` has the answer to RCPT for some mailboxes. `farewell` is the answer to QUIT."""

    def __init__(self, **options):
        self.letters, self.refusals, self.farewell = [], {}, "221 Bye"
        self.smtp = Controller(self, hostname="127.0.0.1", port=free_port(), **options)
        self.settings = {
            "smtp_url": f"smtp+plain://127.0.0.1:{self.smtp.port}",
            "mail_from": "downwind@example.org",
            "mail_to": "duty@example.org, chief@example.org",
        }

    def __enter__(self):
        self.smtp.start()
        return self

    def __exit__(self, *_):
        self.smtp.stop()

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, _server, _session, envelope):
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.letters.append((envelope.rcpt_tos, letter))
        return "250 OK"

    async def handle_QUIT(self, *_):
        return self.farewell
