"""What the codes in an HJ 212 frame mean. A terminal repeats its layout, so each is worked out once."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from downwind.devices.terminal import Terminal
from downwind_models.gas.gases import GAS_IDS

_CODES = {
    "so2": ("a21026", "02"),
    "co": ("a21005", "04"),
    "no2": ("a21004",),
    "h2s": ("a21028", "05"),
    "nh3": ("a21001", "10"),
    "hcn": ("a21017", "07"),
    "temperature_c": ("a01001",),
    "humidity_pct": ("a01002",),
    "pressure_hpa": ("a01006",),
    "wind_speed_ms": ("a01007",),
    "wind_from_deg": ("a01008",),
    "lon": ("lng", "lon", "l01001"),
    "lat": ("lat", "l01002"),
    "height_m": ("height",),
    "landed": ("landed",),
    "seq": ("seq",),
}
_SCALES = {"a01006": 10.0}  # kPa to hPa


class Gas(NamedTuple):
    """`values` and `flags` are positions among a frame's items."""

    field: str
    status_field: str
    values: list[int]
    flags: list[int]
    only_minimum: bool


class Side(NamedTuple):
    field: str
    value: int
    flag: int | None
    scale: float


class Simple(NamedTuple):
    """Picks all values and all flags at once, where each field has one value."""

    fields: list[str]
    values: Callable[[Sequence[str]], tuple[str, ...]]
    flags: Callable[[Sequence[str]], tuple[str, ...]]


class Layout(NamedTuple):
    time: int | None
    gases: list[Gas]
    sides: list[Side]
    scaled: list[Side]
    simple: Simple | None


@lru_cache(maxsize=2048)
def layout(terminal: Terminal, keys: str) -> Layout:
    """`keys` are those of a frame's items, in lower case and joined by commas."""
    meanings = {code: (name, _SCALES.get(code, 1.0)) for name, codes in _CODES.items() for code in codes}
    meanings |= {code.lower(): (name, 1.0) for code, name in terminal.settings.keys.items()}
    stripped = [key.strip() for key in keys.split(",")]
    positions = {key: at for at, key in enumerate(stripped)}
    of_gases: dict[str, list[tuple[int, str]]] = {}
    sides: dict[str, Side] = {}
    for at, key in enumerate(stripped):
        code, _, kind = (key, "", "rtd") if key in meanings else key.rpartition("-")
        name, scale = meanings.get(code, ("", 1.0))
        if name in GAS_IDS:
            if kind in ("rtd", "avg", "max", "min", "flag"):
                of_gases.setdefault(name, []).append((at, kind))
        elif name and (kind == "rtd" or (kind == "avg" and name not in sides)):
            sides[name] = Side(name, at, positions.get(f"{code}-flag"), scale)

    units = {str(gas): channel.unit for gas, channel in terminal.settings.channels.items()}
    gases = [
        Gas(
            f"{gas}_{units.get(gas) or 'mg_m3'}",
            f"{gas}_status",
            values=[at for at, kind in items if kind != "flag"],
            flags=[at for at, kind in items if kind == "flag"],
            only_minimum=all(kind in ("min", "flag") for _, kind in items),
        )
        for gas, items in of_gases.items()
    ]
    others = list(sides.values())
    scaled = [side for side in others if side.scale != 1]
    return Layout(positions.get("datatime"), gases, others, scaled, _simple(gases, others))


def _simple(gases: list[Gas], sides: list[Side]) -> Simple | None:
    if any(len(gas.values) != 1 or gas.only_minimum for gas in gases):
        return None
    return Simple(
        [gas.field for gas in gases] + [side.field for side in sides],
        _picker([gas.values[0] for gas in gases] + [side.value for side in sides]),
        _picker(
            [at for gas in gases for at in gas.flags] + [one.flag for one in sides if one.flag is not None]
        ),
    )


def _picker(positions: list[int]) -> Callable[[Sequence[str]], tuple[str, ...]]:
    if len(positions) < 2:  # itemgetter would give no tuple
        return lambda texts: tuple(texts[at] for at in positions)
    return itemgetter(*positions)
