"""Takes readings from an existing MQTT broker, and acknowledges each after its commit."""

import asyncio
import logging
import ssl
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from downwind.ingest.decode import read_json
from downwind.ingest.intake import Intake
from downwind.ingest.mqtt import replies, topics
from downwind.ingest.mqtt.address import broker_at
from downwind.ingest.mqtt.link import Link
from downwind.ingest.mqtt.stream import Publishes
from downwind.ingest.reading import Decoded, Reading, Way
from downwind_models.errors import InputError

logger = logging.getLogger(__name__)

KEEP_ALIVE_S = 30
CONNECT_S = 10.0
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 5.0
RECEIVE_MAXIMUM = 10_000
# While the queue is full the broker's own window usually stops the flow, and pings go on.
ALLOWANCE_BYTES = 4 * 1024 * 1024

V5, V311 = MQTTProtocolVersion.MQTTv5, MQTTProtocolVersion.MQTTv311


@dataclass(slots=True)
class _Batch:
    """The messages of one read."""

    link: Link
    acknowledgements: bytes
    readings: dict[str, list[Reading]] = field(default_factory=dict)
    size_bytes: int = 0
    uncommitted: int = 0


class Bridge:
    def __init__(self, url: str, intake: Intake, client_id: str, ca_file: Path | str | None = None) -> None:
        self._host, self._port, self._user, self._password, tls = broker_at(url)
        try:
            self._ssl = ssl.create_default_context(cafile=ca_file) if tls else None
        except OSError as error:
            raise InputError(f"cannot read the broker's CA file {ca_file}: {error}") from None
        self._intake = intake
        self._client_id = client_id
        self.problem: str | None = "not yet connected to the broker"
        self._answered = False
        self._link: Link | None = None
        self._task: asyncio.Task[None] | None = None
        self._batches: deque[_Batch] = deque()
        self._uncommitted_bytes = 0
        self._room, self._settled = asyncio.Event(), asyncio.Event()
        self._room.set()
        self._settled.set()

    @property
    def connected(self) -> bool:
        """Whether the broker has granted the subscription, and the link still stands."""
        return self.problem is None

    async def start(self) -> None:
        self._task = asyncio.create_task(self._keep_connected())

    async def drain(self) -> None:
        """Take no more, acknowledge what was submitted, and leave. The broker keeps the rest."""
        if self._task:
            self._task.cancel()
        self.problem = "the bridge has stopped"
        link = self._link
        if link:
            link.stop_taking()
        try:
            await self._settled.wait()
            if link:
                await link.leave()
        finally:
            if link:
                link.abort()

    async def _keep_connected(self) -> None:
        version, retry_s = V5, FIRST_RETRY_S
        while True:
            await self._room.wait()
            self._answered = False
            try:
                await self._stay(version)
            except (OSError, UnicodeError) as error:  # the latter for a host name that cannot be one
                self._report(f"cannot be reached: {str(error) or 'it does not answer'}")
            else:
                if self.connected:
                    version, retry_s = V5, FIRST_RETRY_S
                    self._report("closed the connection")
                elif not self._answered:  # an older broker refuses MQTT 5, or just hangs up on it
                    version = V311 if version == V5 else V5
                    self._report("did not accept an MQTT connection")
            await asyncio.sleep(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    async def _stay(self, version: MQTTProtocolVersion) -> None:
        """Connect, and return when the connection has ended. Its unsent acknowledgements end with it."""
        link = Link(self._client_id, version, self._take)
        link.username_pw_set(self._user, self._password)
        link.on_connect = lambda _client, _data, _flags, reason, _more: self._subscribe(link, reason)
        link.on_subscribe = lambda _client, _data, _id, reasons, _more: self._subscribed(link, reasons[0])
        async with asyncio.timeout(CONNECT_S):
            await asyncio.get_running_loop().create_connection(
                lambda: link, self._host, self._port, ssl=self._ssl
            )
        self._link = link
        if version == V5:
            lasting = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            lasting.SessionExpiryInterval = 0xFFFFFFFF
            lasting.ReceiveMaximum = RECEIVE_MAXIMUM
            link.connect(self._host, self._port, KEEP_ALIVE_S, clean_start=False, properties=lasting)
        else:
            link.connect(self._host, self._port, KEEP_ALIVE_S)
        link.flush()
        with suppress(TimeoutError):
            await asyncio.wait_for(link.ended.wait(), CONNECT_S)
        if not self._answered:
            link.abort()
        await link.ended.wait()

    def _subscribe(self, link: Link, reason: ReasonCode) -> None:
        if reason == "Unsupported protocol version":
            return
        self._answered = True
        if reason.is_failure:
            self._report(f"refused the connection: {reason}")
        elif link.protocol == V5:
            options = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
            link.subscribe(topics.ALL_READINGS, options=options)
        else:
            link.subscribe(topics.ALL_READINGS, qos=1)

    def _subscribed(self, link: Link, reason: ReasonCode) -> None:
        if reason.value == 1:
            self.problem = None
            logger.info("Taking readings from the broker at %s:%d", self._host, self._port)
        else:
            self._report(f"did not grant {topics.ALL_READINGS} at QoS 1: {reason}")
            link.abort()

    def _report(self, what: str) -> None:
        problem = f"the broker at {self._host}:{self._port} {what}"
        if problem != self.problem:
            logger.warning("%s", problem)
        self.problem = problem

    def _take(self, link: Link, runs: list[Publishes]) -> None:
        batch = _Batch(
            link, b"".join(replies.acknowledgements(run.qos, run.ids) for run in runs), uncommitted=1
        )
        payloads: dict[bytes, list[bytes]] = {}
        for run in runs:
            # A retained message is an old one played back, which could pass for the air of now.
            if not run.retained:
                payloads.setdefault(run.topic, []).extend(run.payloads)
            batch.size_bytes += sum(map(len, run.payloads)) + len(run.topic) * len(run.payloads)
        self._batches.append(batch)
        self._settled.clear()
        self._uncommitted_bytes += batch.size_bytes
        for topic, own in payloads.items():
            device_id = topic.decode(errors="replace").removeprefix("downwind/").removesuffix("/readings")
            terminal = self._intake.terminal(device_id)
            if terminal is None:
                self._intake.note(device_id[:64], Way.BRIDGE, "not a registered device", own[0])
                continue
            decoded = Decoded()
            for payload in own:
                read_json(payload, terminal, decoded)
            batch.readings[device_id] = decoded.readings
            batch.uncommitted += 1
            self._intake.submit(terminal, Way.BRIDGE, decoded, partial(self._committed, batch))
        self._committed(batch)
        if self._uncommitted_bytes > ALLOWANCE_BYTES and self._intake.full and self._room.is_set():
            self._room.clear()
            link.pause(True)
            self._intake.on_room(partial(self._resume, link))

    def _resume(self, link: Link) -> None:
        self._room.set()
        link.pause(False)

    def _committed(self, batch: _Batch) -> None:
        batch.uncommitted -= 1
        if not batch.uncommitted:
            # One commit settles many batches, and a device gets one receipt for them all.
            asyncio.get_running_loop().call_soon(self._acknowledge)

    def _acknowledge(self) -> None:
        link = self._link
        assert link
        acknowledgements = []
        readings: dict[str, list[Reading]] = {}
        while self._batches and not self._batches[0].uncommitted:
            batch = self._batches.popleft()
            self._uncommitted_bytes -= batch.size_bytes
            if batch.link is link:  # on a later connection these ids may name other messages
                acknowledgements.append(batch.acknowledgements)
            for device_id, own in batch.readings.items():
                readings.setdefault(device_id, []).extend(own)
        for device_id, own in readings.items():
            if receipt := topics.receipt(own):
                link.publish(topics.receipts_topic(device_id).decode(), receipt)
        link.flush(b"".join(acknowledgements))
        if not self._batches:
            self._settled.set()
