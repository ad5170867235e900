"""Checks each HJ 212 frame's password, takes its reading, and answers after the commit."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from downwind.base.transport import Transport
from downwind.pipeline.intake import Intake
from downwind.pipeline.reading import Decoded
from downwind.registry.accounts.throttle import Throttle
from downwind.registry.devices import Terminal
from downwind.transports.hj212.answers import answers
from downwind.transports.hj212.frames import Damaged, Frame, Parser
from downwind.transports.hj212.minute_data import MinuteData
from downwind.transports.hj212.turns import Turns
from downwind.transports.hj212.values import read_frames
from downwind.transports.listener import Connection, Listener
from downwind_models.messages import tr

MAX_BAD_FRAMES_IN_A_ROW = 1000


class Hj212Endpoint(Listener["Hj212Connection"]):
    def __init__(self, intake: Intake, throttle: Throttle, clock: Callable[[], float] = time.time) -> None:
        super().__init__(intake, throttle)
        self.clock = clock
        self.turns = Turns(throttle)
        self.minute_data: defaultdict[str, MinuteData] = defaultdict(MinuteData)

    def connection(self) -> "Hj212Connection":
        return Hj212Connection(self)


@dataclass(slots=True)
class _Run:
    """Consecutive frames from one device. A data logger may pass on several devices over one connection."""

    terminal: Terminal
    credentials: tuple[str, str]
    frames: list[Frame] = field(default_factory=list)


class Hj212Connection(Connection):
    transport = Transport.HJ212
    sign_in_s = 600.0  # a modem connects at once, but its first frame comes with the next report

    def __init__(self, endpoint: Hj212Endpoint) -> None:
        super().__init__(endpoint)
        self._endpoint = endpoint
        self._parser = Parser()
        self._accepted: set[tuple[str, str]] = set()
        self._waiting: Frame | None = None
        self._bad_frames = 0

    def receive(self, data: bytes) -> None:
        self._parser.feed(data)
        if self._waiting is None:
            self._take(self._parser.next_frame())

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._waiting:
            self._endpoint.turns.leave(self.address, _name(self._waiting), self._take_turn)

    def _take(self, frame: Frame | Damaged | None) -> None:
        run = None
        while frame and self._bad_frames < MAX_BAD_FRAMES_IN_A_ROW:
            self._bad_frames += 1
            if isinstance(frame, Damaged):
                sender = next(iter(self.devices)) if len(self.devices) == 1 else frame.device_id
                self.note(sender, frame.reason, frame.data)
            else:
                credentials = _credentials(frame)
                if run is None or credentials != run.credentials:
                    self._submit(run)
                    terminal = self._sender(frame)
                    run = _Run(terminal, credentials) if terminal else None
                if self._waiting:
                    return
                if run:
                    self._bad_frames = 0
                    run.frames.append(frame)
            frame = self._parser.next_frame()
        self._submit(run)
        if frame:
            self.finish()

    def _submit(self, run: _Run | None) -> None:
        if run:
            decoded, now_s = Decoded(), self._endpoint.clock()
            minute_data = self._endpoint.minute_data[run.terminal.id]
            read_frames(run.frames, run.terminal, now_s, decoded, minute_data)
            size_bytes = sum(len(frame.data) + 100 for frame in run.frames)  # with a usual header
            self.submit(run.terminal, decoded, size_bytes, partial(self._answer, run))

    def _answer(self, run: _Run) -> None:
        # The time is read now, because the commit may have been long in coming.
        now = datetime.fromtimestamp(self._endpoint.clock(), run.terminal.timezone)
        self.send(answers(run.frames, now))

    def _sender(self, frame: Frame) -> Terminal | None:
        device_id, _ = credentials = _credentials(frame)
        if credentials in self._accepted:
            return self.intake.terminal(device_id)
        if self._endpoint.turns.is_free(self.address, _name(frame)):
            return self._check(frame)
        if not self._accepted:  # else the frame is dropped, so that it does not hold up those of good devices
            self._waiting = frame
            self.hold(True)
            self._endpoint.turns.join(self.address, _name(frame), self._take_turn)
        return None

    def _take_turn(self) -> None:
        frame, self._waiting = self._waiting, None
        if frame and self.listening:
            self.hold(False)
            self._take(frame if self._check(frame) else self._parser.next_frame())

    def _check(self, frame: Frame) -> Terminal | None:
        device_id, password = credentials = _credentials(frame)
        terminal = self.intake.terminal_by_hj212_password(device_id, password)
        if terminal is None:
            self._endpoint.throttle.failed(self.address, _name(frame))
            why = tr("wrong or missing PW") if self.intake.terminal(device_id) else tr("MN names no device")
            self.note(device_id[:64], tr("sign-in refused: {why}", why=why), frame.data)
        else:
            self._endpoint.throttle.succeeded(self.address, _name(frame))
            self._accepted.add(credentials)
            self.sign_in(terminal.id)
        return terminal


def _credentials(frame: Frame) -> tuple[str, str]:
    return frame.header.device_id, frame.header.password


def _name(frame: Frame) -> str:
    return f"hj212/{frame.header.device_id}"
