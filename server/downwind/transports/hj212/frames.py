"""HJ 212 framing: bytes in, frames out, with no sockets.

Frames are found by their delimiters, because real terminals send wrong lengths, leave out CR LF and
put their modem's heartbeat between frames.
"""

import re
from collections import deque
from dataclasses import dataclass, field

from downwind.transports.hj212.crc import hj212_crc, hj212_crcs, modbus_crc
from downwind_models.messages import Message, tr

MAX_SEGMENT_BYTES = 9999

_START = re.compile(rb"##\d{1,5}(?=[A-Za-z])")
_END = re.compile(rb"&&(?<![Cc][Pp]=&&)(?<![Cc][Pp]=&&&)")
_UNFINISHED_CRC = re.compile(rb"[0-9A-F]{0,3}")
_DATA = re.compile(rb"[Cc][Pp]=&&")
_EXCHANGE = re.compile(rb"[Qq][Nn]=([^;]{0,64})")
_DEVICE = re.compile(rb"MN=([\w.:-]{1,64});", re.IGNORECASE)
_CRC = re.compile(rb"[0-9A-F]{4}")
_FIRST_ITEM = re.compile(rb"[\w.]+-\w+=")
_ITEM = re.compile(rb"datatime=|\w-(rtd|avg|min|max|flag)=", re.IGNORECASE)
# A frame just as the standard has it, after what is left of the one before.
_REGULAR = re.compile(
    rb"[^#&]{0,6}##\d{4}(QN=(\d{1,64})(;[^&]{0,200})CP=&&([^&]{1,9000}+)(?<![Cc][Pp]=)&&)([0-9A-F]{4})"
)
_HASH = ord("#")  # it may be the start of another frame
_CIPHER_BLOCK_BYTES = 16
_LONGEST_BYTES = MAX_SEGMENT_BYTES + len("##99999FFFF")


@dataclass(frozen=True, slots=True)
class Header:
    system: str
    command: str
    device_id: str
    password: str = field(repr=False)
    flag: int  # bit 0 asks for an answer, bit 1 marks a split message, and the rest is the version
    split: bool

    @property
    def edition(self) -> int:
        return 2005 if self.flag < 4 else 2017 if self.flag < 8 else 2025


@dataclass(slots=True)
class Frame:
    """An intact or encrypted frame. `exchange` is its QN, if it has one, and `data` what stands inside CP."""

    exchange: str
    header: Header
    data: bytes


@dataclass(slots=True)
class Damaged:
    """`device_id` is the device that the bytes seem to name. `data` omits the header and its password."""

    reason: Message
    device_id: str
    data: bytes


class Parser:
    def __init__(self) -> None:
        self._buffer = bytearray()
        self._searched = 0
        self._header_text, self._header = b"", _header(b"")
        self._ready: deque[Frame] = deque()

    def feed(self, data: bytes) -> None:
        self._buffer += data
        if b"&&" in data:
            self._take_regular()

    def next_frame(self) -> Frame | Damaged | None:
        """None when more bytes are needed. No byte is searched more than a few times."""
        if self._ready:
            return self._ready.popleft()
        buffer = self._buffer
        while closing := _END.search(buffer, self._searched):
            self._searched, end = closing.span()
            start = _START.search(buffer, 0, end)
            if start is None:
                self._drop(end)
                continue
            if later := _START.search(buffer, start.end(), end):
                return self._damaged(tr("a frame was cut short"), start.end(), later.start())
            if end - start.end() > MAX_SEGMENT_BYTES:
                return self._damaged(
                    tr("a frame is longer than {limit} bytes", limit=MAX_SEGMENT_BYTES), start.end(), end
                )
            segment, sent = bytes(buffer[start.end() : end]), bytes(buffer[end : end + 4]).upper()
            if _crc_matches(segment, sent) or (_CRC.fullmatch(sent) and _has_encrypted_data(segment)):
                opening = _DATA.search(segment)
                if opening is None:
                    return self._damaged(tr("a frame has no CP=&&"), start.end(), end)
                self._drop(end)
                return self._frame(segment[: opening.start()], segment[opening.end() : -2])
            if _UNFINISHED_CRC.fullmatch(sent):
                self._drop(start.start())
                return None
            reason = tr(
                "wrong CRC {sent!r}; this frame's is {right:04X}",
                sent=sent.decode("latin-1").strip(),
                right=hj212_crc(segment),
            )
            return self._damaged(reason, start.end(), end)

        self._searched = max(0, len(buffer) - 1)
        if len(buffer) > 2 * _LONGEST_BYTES:
            stale = len(buffer) - _LONGEST_BYTES
            if start := _START.search(buffer, 0, stale):
                return self._damaged(
                    tr("a frame has no end within {limit} bytes", limit=MAX_SEGMENT_BYTES), start.end(), stale
                )
            self._drop(stale)
        return None

    def _take_regular(self) -> None:
        """Takes the regular frames at the buffer's start, whose check sums can be worked out together."""
        buffer, found, end = bytes(self._buffer), [], 0
        while regular := _REGULAR.match(buffer, end):
            found.append(regular)
            end = regular.end()
        end = 0
        for regular, crc in zip(found, hj212_crcs([regular[1] for regular in found]), strict=True):
            segment, exchange, head, data, sent = regular.groups()
            if int(sent, 16) != crc or _HASH in segment:
                break
            self._ready.append(Frame(exchange.decode(), self._header_of(head), data))
            end = regular.end(1)
        self._drop(end)

    def _frame(self, head: bytes, data: bytes) -> Frame:
        exchange = _EXCHANGE.search(head)
        text = head.replace(exchange[0], b"", 1) if exchange else head
        return Frame(exchange[1].decode("latin-1") if exchange else "", self._header_of(text), data)

    def _header_of(self, text: bytes) -> Header:
        """But for its QN, a header is mostly the same as the last."""
        if text != self._header_text:
            self._header_text, self._header = text, _header(text)
        return self._header

    def _drop(self, count: int) -> None:
        del self._buffer[:count]
        self._searched = max(0, self._searched - count)

    def _damaged(self, reason: Message, start: int, end: int) -> Damaged:
        segment = bytes(self._buffer[start : min(end, start + MAX_SEGMENT_BYTES)])
        self._drop(end)
        device, opening = _DEVICE.search(segment), _DATA.search(segment)
        data = segment[opening.end() :] if opening else b""
        return Damaged(reason, device[1].decode() if device else "", data)


def framed(segments: list[str]) -> bytes:
    encoded = [segment.encode("latin-1") for segment in segments]
    parts = zip(map(len, encoded), encoded, hj212_crcs(encoded), strict=True)
    return b"".join([b"##%04d%b%04X\r\n" % each for each in parts])


def is_encrypted(header: Header, data: bytes) -> bool:
    """Whether no item shows in the data's whole cipher blocks. What is left over stays plain text."""
    if header.edition != 2025 or len(data) < _CIPHER_BLOCK_BYTES or _FIRST_ITEM.match(data):
        return False
    return not _ITEM.search(data, 0, len(data) - len(data) % _CIPHER_BLOCK_BYTES)


def _has_encrypted_data(segment: bytes) -> bool:
    """Such a frame's CRC is that of its plain text, and so cannot be checked."""
    opening = _DATA.search(segment)
    return opening is not None and is_encrypted(
        _header(segment[: opening.start()]), segment[opening.end() : -2]
    )


def _crc_matches(segment: bytes, sent: bytes) -> bool:
    crc = hj212_crc(segment)
    if sent == b"%04X" % crc or sent.startswith(b"%X" % crc):
        return True
    crc = modbus_crc(segment)
    return sent in (b"%02X%02X" % (crc & 0xFF, crc >> 8), b"%04X" % crc)


def _header(text: bytes) -> Header:
    items = (item.partition("=") for item in text.decode("latin-1").split(";"))
    sent = {key.strip().upper(): value.strip() for key, _, value in items}
    system, command, device_id, password, digits = (
        sent.get(key, "") for key in ("ST", "CN", "MN", "PW", "FLAG")
    )
    flag = int(digits) if digits.isdecimal() and len(digits) < 4 else 0
    return Header(system, command, device_id, password, flag, bool(flag & 2) or "PNUM" in sent)
