"""HJ 212's own check sum, and the Modbus one that many terminals send instead."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np


def _shifted(register: int) -> int:
    for _ in range(8):
        register = register >> 1 ^ 0xA001 if register & 1 else register >> 1
    return register


_TABLE = [_shifted(byte) for byte in range(256)]
# Row k holds the register that each byte leaves when it is byte k of a word of eight, and the rest are zero.
_IN_WORD = np.array(
    list(accumulate(range(7), lambda row, _: [_TABLE[entry >> 8] for entry in row], initial=_TABLE))[::-1]
)
_PLACES = np.arange(8)
# This byte takes an empty register to the standard's first state. Zeros before it change nothing.
_START = bytes([[entry >> 8 for entry in _TABLE].index(0xFF)])
_TO_WHOLE_WORDS = [_START.rjust(8 - left_over, b"\0") for left_over in range(8)]


def hj212_crcs(segments: Sequence[bytes]) -> list[int]:
    """For each byte of a segment, register = TABLE[(register >> 8) ^ byte], from 0xFFFF.

    Only the high byte passes from step to step, by a linear map whose eighth power is the identity. So bytes
    eight apart act alike, and a segment can first be folded by XOR into a single word of eight.
    """
    padded = [_TO_WHOLE_WORDS[len(segment) & 7] + segment for segment in segments]
    starts = list(accumulate([len(each) >> 3 for each in padded], initial=0))[:-1]
    folded = np.bitwise_xor.reduceat(np.frombuffer(b"".join(padded), np.uint64), np.array(starts, np.intp))
    registers = np.bitwise_xor.reduce(_IN_WORD[_PLACES, folded.view(np.uint8).reshape(-1, 8)], axis=1)
    return [crc if segment else 0xFFFF for crc, segment in zip(registers.tolist(), segments, strict=True)]


def hj212_crc(segment: bytes) -> int:
    return hj212_crcs([segment])[0]


def modbus_crc(segment: bytes) -> int:
    register = 0xFFFF
    for byte in segment:
        register = register >> 8 ^ _TABLE[(register ^ byte) & 0xFF]
    return register
