"""What the codes in an HJ 212 frame mean. A terminal repeats its layout, so each is worked out once."""

from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from downwind.registry.devices import Terminal
from downwind.transports.json.keys import Key, channel_unit, gas_key, key_of
from downwind_models.gas.gases import Gas
from downwind_models.gas.quality.conversion import as_set_for
from downwind_models.gas.quality.other_gases import HJ212_2005_CODES, as_listed

_SIDE_CODES = {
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
_UNIT_IN_KEY: dict[str | None, str] = {"percent": "pct", "lel": "%lel"}
_VALUES = ("rtd", "avg", "max", "min")


class GasItems(NamedTuple):
    """Where one gas stands in a frame. `values` and `flags` are positions among the frame's items."""

    id: str
    field: str  # a JSON key that names the gas and its unit
    values: list[int]
    flags: list[int]
    only_minimum: bool
    old_code: bool  # whether its code is of the 2005 edition
    # Flags that name no code and follow another one. They may be meant for the whole frame.
    stray_flags: list[int]


class SideItem(NamedTuple):
    """Where a value that is no gas, such as the latitude, stands in a frame."""

    field: str
    value: int
    flag: int | None
    scale: float

    def converted(self, number: float) -> float:
        return number if self.scale == 1 else round(number * self.scale, 6)


class Pickers(NamedTuple):
    """Where the values and all flags stand, in a frame in which each field has one value."""

    values: dict[str, int]
    flags: list[int]


class Layout(NamedTuple):
    time: int | None
    gases: list[GasItems]
    sides: list[SideItem]
    scaled: list[SideItem]
    pickers: Pickers | None
    named: list[tuple[str, int]]  # codes that are read as JSON's keys are, such as fix, with their positions
    frame_flags: list[int]  # those before any code, which can only be the whole frame's
    other_gases: tuple[str, ...]
    unused: list[str]


class _Item(NamedTuple):
    at: int
    code: str
    kind: str  # what follows the code, such as "rtd" or "flag"
    stray: bool = False  # a flag that names no code, and is taken to be that of the code before it


@lru_cache(maxsize=2048)
def layout(terminal: Terminal, keys: str) -> Layout:
    """`keys` are those of a frame's items, in lower case and joined by commas."""
    catalogue = terminal.catalogue
    codes = {gas.id: (*gas.hj212_2017, *gas.hj212_2005) for gas in catalogue.values()} | _SIDE_CODES
    meanings = {code.lower(): (name, _SCALES.get(code, 1.0)) for name, own in codes.items() for code in own}
    meanings |= {code.lower(): (name, 1.0) for code, name in terminal.settings.keys.items() if name != "time"}
    items = _items([key.strip() for key in keys.split(",")], meanings)
    flags = {item.code: item.at for item in items if item.kind == "flag"}
    of_gases: dict[tuple[str, str], list[_Item]] = {}
    sides: dict[str, SideItem] = {}
    named: dict[str, int] = {}
    other_gases = set()
    unused = []
    for item in items:
        at, code, kind, _ = item
        name, scale = meanings.get(code, ("", 1.0))
        key = key_of(terminal, code)
        if kind not in (*_VALUES, "flag") or code in ("", "datatime"):
            continue
        if name in catalogue:
            key, name = _in_its_unit(terminal, catalogue[name]), ""
        if name or key.field == "height_above_takeoff_m":
            name, scale = (name, scale) if name else (key.field, key.factor)
            if kind == "rtd" or (kind == "avg" and name not in sides):
                sides[name] = SideItem(name, at, flags.get(code), scale)
        elif key.conversion and key.plain:
            field = f"{key.gas}_{_UNIT_IN_KEY.get(key.unit, key.unit)}"
            of_gases.setdefault((key.conversion.gas.id, field), []).append(item)
        elif key.kind == "other gas" or code in HJ212_2005_CODES:
            other_gases.add(as_listed(code))
        elif key.kind in ("gas", "no unit", "status", "other status", "fix"):
            if kind != "flag":
                named[code] = at
        else:
            unused.append(code)

    stray = [item.at for item in items if item.stray]
    gases = [_gas(gas, field, own, stray) for (gas, field), own in of_gases.items()]
    others = list(sides.values())
    return Layout(
        next((item.at for item in reversed(items) if item.code == "datatime"), None),
        gases,
        others,
        [side for side in others if side.scale != 1],
        _pickers(gases, others),
        list(named.items()),
        [item.at for item in items if item.kind == "flag" and not item.code],
        tuple(other_gases),
        list(dict.fromkeys(unused)),
    )


def _in_its_unit(terminal: Terminal, gas: Gas) -> Key:
    """The standard has oxygen in %, and other gases in mg/m³.

    Its 2017 edition prints ng/m³ for NH3 and CH4. Stations do not all follow that, and mg/m³ errs high.
    """
    return gas_key(
        gas, channel_unit(terminal, gas) or as_set_for(gas, "pct" if gas.unit == "pct" else "mg_m3")
    )


def _items(keys: list[str], known: Container[str]) -> list[_Item]:
    items, last_code = [], ""
    for at, key in enumerate(keys):
        if key == "flag":
            items.append(_Item(at, last_code, "flag", stray=bool(last_code)))
            continue
        code, _, kind = (key, "", "rtd") if key in known or "-" not in key else key.rpartition("-")
        items.append(_Item(at, code, kind))
        if code not in ("", "datatime"):
            last_code = code
    return items


def _gas(gas: str, field: str, items: list[_Item], stray_flags: list[int]) -> GasItems:
    flags = [item.at for item in items if item.kind == "flag"]
    return GasItems(
        gas,
        field,
        values=[item.at for item in items if item.kind != "flag"],
        flags=flags,
        only_minimum=all(item.kind in ("min", "flag") for item in items),
        old_code=all(item.code.isdigit() for item in items),
        stray_flags=[] if flags else stray_flags,
    )


def _pickers(gases: list[GasItems], sides: list[SideItem]) -> Pickers | None:
    if any(len(gas.values) != 1 or gas.only_minimum for gas in gases):
        return None
    return Pickers(
        {gas.field: gas.values[0] for gas in gases} | {side.field: side.value for side in sides},
        [at for gas in gases for at in (*gas.flags, *gas.stray_flags)]
        + [side.flag for side in sides if side.flag is not None],
    )
