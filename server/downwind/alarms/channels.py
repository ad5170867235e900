"""Delivering one message about an alarm. Each `send` blocks, and raises if the message was not taken."""

import base64
import hmac
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate
from typing import Protocol
from urllib.parse import unquote, urlsplit

from downwind.alarms.outbox import Message
from downwind.clock import Clock
from downwind.settings import Settings

_TIMEOUT_S = 10


class Channel(Protocol):
    def send(self, message_id: str, body: str) -> None: ...


class Webhook:
    """Signed as Standard Webhooks has it, with the secret's own bytes as the key."""

    def __init__(self, url: str, secret: str, clock: Clock) -> None:
        import httpx  # most servers have no webhook

        self._url, self._secret, self._clock = url, secret.encode(), clock
        self._client = httpx.Client(timeout=_TIMEOUT_S, verify=ssl.create_default_context())

    def send(self, message_id: str, body: str) -> None:
        timestamp = str(self._clock() // 1000)
        signature = hmac.digest(self._secret, f"{message_id}.{timestamp}.{body}".encode(), "sha256")
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        with self._client.stream("POST", self._url, content=body.encode(), headers=headers) as response:
            if not response.is_success:  # httpx's own error would put the URL, often a secret, in the log
                raise OSError(f"the webhook answered {response.status_code}")


class Mail:
    def __init__(self, url: str, sender: str, recipients: str) -> None:
        self._url, self._sender, self._recipients = urlsplit(url), sender, recipients

    def send(self, message_id: str, body: str) -> None:
        mail = _letter(Message.model_validate_json(body))
        mail["From"], mail["To"], mail["Date"] = self._sender, self._recipients, formatdate(usegmt=True)
        mail["Message-ID"] = f"<{message_id}@downwind.invalid>"
        url, host, trust = self._url, self._url.hostname or "", ssl.create_default_context()
        if url.scheme == "smtps":
            smtp: smtplib.SMTP = smtplib.SMTP_SSL(host, url.port or 465, timeout=_TIMEOUT_S, context=trust)
        else:
            smtp = smtplib.SMTP(host, url.port or (587 if url.scheme == "smtp" else 25), timeout=_TIMEOUT_S)
        with smtp:
            if url.scheme == "smtp":
                smtp.starttls(context=trust)
            if url.username:
                smtp.login(unquote(url.username), unquote(url.password or ""))
            smtp.send_message(mail)


def configured(settings: Settings, clock: Clock) -> dict[str, Channel]:
    channels: dict[str, Channel] = {}
    if settings.webhook_url and settings.webhook_secret:
        channels["webhook"] = Webhook(settings.webhook_url, settings.webhook_secret, clock)
    if settings.smtp_url and settings.mail_from and settings.mail_to:
        channels["email"] = Mail(settings.smtp_url, settings.mail_from, settings.mail_to)
    return channels


def _letter(message: Message) -> EmailMessage:
    alarm, event = message.data, message.type.removeprefix("alarm.")
    what = {
        "gas": f"{alarm.grade} {(alarm.gas or '').upper()}",
        "silent": "silent terminal",
        "sensor": "sensor",
    }
    lines = {
        "Site": alarm.site,
        "Device": alarm.device,
        "Position": None if alarm.lat is None else f"{alarm.lat:.6f}, {alarm.lon:.6f}",
        "Height": None if alarm.height_m is None else f"{alarm.height_m:g} m above ground",
        "Measured": alarm.measured_at.isoformat(timespec="seconds"),
        "Received": alarm.received_at.isoformat(timespec="seconds"),
        "Acknowledged": alarm.acknowledged_by and f"by {alarm.acknowledged_by}: {alarm.acknowledged_reason}",
        "Closed": alarm.closed_by and f"by {alarm.closed_by}: {alarm.closed_reason}",
    }
    mail = EmailMessage()
    label = "[Downwind, simulated]" if alarm.simulated else "[Downwind]"
    mail["Subject"] = f"{label} {alarm.site}: {what[alarm.kind]} alarm {alarm.id} {event}"
    mail.set_content(
        f"{alarm.reason}.\n\n" + "".join(f"{name}: {text}\n" for name, text in lines.items() if text)
    )
    return mail
