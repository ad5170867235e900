"""JSON as firmware writes it.

C's printf writes nan and inf, and Arduino's print ovf. ThingsBoard takes keys with no quotes, or single ones.
The JSON5 parsers refuse such words, and the repairing ones complete a message that was cut short, which turns
80 ppm into 8. So the words are put in quotes here, and all else is left to the strict parser.
"""

import re
from collections.abc import Callable
from typing import Any

# Enough for the longest message with every key unquoted. Past it the text stays as it is, and is refused.
MAX_BARE_WORDS = 400_000

_NEXT_WORD = re.compile(
    rb"""
    ((?:  # a stretch that is JSON already
        [\s{}\[\],:]++
        | "(?:[^"\\]++|\\.)*+"
        | (?:-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:[eE][-+]?\d++)?|true|false|null)(?=\s*+[,}\]])
    )*+)
    (?:
        '([^'"\\]*+)'
        | ([^"'\\{}\[\],:\d][^"'\\{}\[\],:\n]*+(?=:)  # a key
           | [^"'\\{}\[\],\n]++)  # a value, which may hold colons, as a time does
        | (.*+)  # the end, or a fault that quotes cannot mend
    )
    """,
    re.VERBOSE | re.DOTALL,
)


def parse(text: bytes, strictly: Callable[[bytes], Any]) -> Any:
    """Raises the strict parser's ValueError for the text as it was written."""
    try:
        return strictly(text)
    except ValueError as error:
        if not text.lstrip().startswith((b"{", b"[")):
            raise
        try:
            return strictly(_NEXT_WORD.sub(_quoted, text, MAX_BARE_WORDS))
        except ValueError:
            raise error from None


def _quoted(found: re.Match[bytes]) -> bytes:
    valid, single_quoted, bare, rest = found.groups()
    return found[0] if rest is not None else b'%b"%b"' % (valid, single_quoted or (bare or b"").rstrip())
