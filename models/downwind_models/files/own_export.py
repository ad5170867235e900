"""What the server's own export says in its column of flags, which must not pass for what was sent."""

import numpy as np
from numpy.typing import NDArray

from downwind_models.files.table import Table
from downwind_models.gas.quality.flags import Flag


def ungraded_gas(table: Table) -> dict[str, NDArray[np.bool_]]:
    """The rows that came with a gas that cannot be graded, under the name of their flag."""
    return {_name(Flag.UNGRADED_GAS): _flagged(table, Flag.UNGRADED_GAS)}


def _name(flag: Flag) -> str:
    return str(flag.name).lower()


def _flagged(table: Table, flags: Flag) -> NDArray[np.bool_]:
    """Which rows have any of these flags."""
    if "flags" not in table.names:
        return np.zeros(len(table.line), np.bool_)
    pattern = rf"\b({'|'.join(map(_name, flags))})\b"
    return table.text(table.names.index("flags")).str.contains(pattern).fill_null(False).to_numpy()


def restore_sent_position(table: Table, side: dict[str, NDArray[np.float64]]) -> None:
    """In place. Where the server placed a reading itself, the position as sent stands beside its own."""
    placed = _flagged(table, Flag.BETWEEN_FIXES | Flag.JUMP)
    for name in ("lat", "lon"):
        if name in side and placed.any():
            sent = f"sent_{name}"
            side[name][placed] = np.nan
            if sent in table.names:
                side[name][placed] = table.numbers(table.names.index(sent), codes=False).values[placed]
