"""Alarms reach a webhook and a mailbox, through outages and restarts."""

import base64
import email
import email.policy
import hashlib
import hmac
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from downwind.alarms import dispatch
from downwind.alarms.channels import Mail, Webhook
from downwind.storage import schema
from tests.support.air import ago, reading
from tests.support.ports import free_port
from tests.support.server import Server, wait_for
from tests.support.world import START_S as T

SECRET = "a secret of some length"


@pytest.fixture
def hook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status = listener.answer(body)
            listener.calls.append((status, self.headers, body))
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        listener.calls, listener.answer = [], lambda _: 204
        listener.url = f"http://127.0.0.1:{listener.server_port}/alarms"
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield listener
        listener.shutdown()


class Mailbox:
    def __init__(self, **options):
        self.letters = []
        self.smtp = Controller(self, hostname="127.0.0.1", port=free_port(), **options)

    async def handle_DATA(self, _server, _session, envelope):
        self.letters.append(
            (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
        )
        return "250 OK"


def test_both_channels_get_an_alarm_that_was_raised_while_they_were_down(tmp_path, hook):
    authority = trustme.CA()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    mailbox = Mailbox(
        tls_context=tls,
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *given: AuthResult(success=given[-1].password == b"p@ss"),
    )
    hook.answer = lambda _: 503
    settings = {
        "webhook_url": hook.url,
        "webhook_secret": SECRET,
        "smtp_url": f"smtp://downwind:p%40ss@127.0.0.1:{mailbox.smtp.port}",
        "mail_from": "downwind@example.org",
        "mail_to": "duty@example.org, chief@example.org",
    }
    server = Server(tmp_path, **settings)
    server.env["SSL_CERT_FILE"] = str(tmp_path / "ca.pem")
    with server:
        site = server.add_site("plant")
        server.send(server.add_device(site), reading(ago(1), so2_ppm=50, landed=True))
        wait_for(lambda: hook.calls)
        server.kill()
        hook.answer = lambda _: 204
        mailbox.smtp.start()
        try:
            server.start()
            wait_for(lambda: hook.calls[-1][0] == 204 and mailbox.letters)
        finally:
            mailbox.smtp.stop()
        assert "p%40ss" not in server.log

    _, headers, body = hook.calls[-1]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert (
        headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.new(SECRET.encode(), signed, hashlib.sha256).digest()).decode()
    )
    assert headers["webhook-id"] == hook.calls[0][1]["webhook-id"]
    assert (json.loads(body)["type"], json.loads(body)["data"]["grade"]) == ("alarm.opened", "severe")
    ((recipients, letter),) = mailbox.letters
    assert recipients == ["duty@example.org", "chief@example.org"]
    assert letter["Subject"] == "[Downwind] plant: severe SO2 alarm 1 opened"
    assert "SO2 50 ppm reaches the severe limit of 30 ppm" in letter.get_content()


def test_a_message_that_keeps_failing_holds_up_no_other_and_is_given_up_after_a_day(any_world, hook):
    world, webhook = any_world, Webhook(hook.url, SECRET, any_world.now_ms)
    hook.answer = lambda body: 400 if b'"so2"' in body else 200

    def deliver():
        while dispatch.deliver_next(world.database, "webhook", webhook, world.now_ms()):
            pass
        dispatch.deliver_next(world.database, "email", None, world.now_ms())
        return len(world.rows(schema.delivery_tables.outbox))

    world.send([reading(T, so2_ppm=50, co_ppm=500)])
    assert (deliver(), [status for status, *_ in hook.calls]) == (1, [400, 200])
    world.now_s += 86_401
    assert deliver() == 0


def test_a_password_is_not_sent_to_a_mail_server_without_tls(world):
    mailbox = Mailbox()
    world.send([reading(T, so2_ppm=50)])
    mailbox.smtp.start()
    try:
        for scheme, sign_in, letters in (("smtp", "name:password@", 0), ("smtp+plain", "", 1)):
            mail = Mail(
                f"{scheme}://{sign_in}127.0.0.1:{mailbox.smtp.port}", "a@example.org", "b@example.org"
            )
            world.now_s += 60
            dispatch.deliver_next(world.database, "email", mail, world.now_ms())
            assert len(mailbox.letters) == letters
    finally:
        mailbox.smtp.stop()
