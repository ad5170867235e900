"""The gases that can be graded. Adding one is a row of catalogue.csv, as docs/methods/grading.md says."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files

from downwind_models.gas.gases import Gas, GasLimits
from downwind_models.messages import Message, in_languages, sentences, tr, verbatim

# The gases of the paper, which every site has a column for, and which `safe` must cover by default.
PAPER_GAS_IDS = ("so2", "co", "no2", "h2s", "nh3", "hcn")

_CHECKED = {
    "two_copies": tr("The figures agree in two or more secondary copies; the original was not checked."),
    "one_copy": tr("The figures are from one secondary copy; the original was not checked."),
    "niosh": tr("The figures are from NIOSH's own page for this gas."),
    "lel_tables": tr("The LEL is the lower of two published tables."),
    "customary": tr(
        "These are customary action levels, in part recalled and not checked against a standard."
    ),
}


class Catalogue(Mapping[str, Gas]):
    """Gases by id. It is compared and hashed by identity, so that what is derived from it can be cached."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, gases: Iterable[Gas]) -> None:
        self._gases = {gas.id: gas for gas in gases}

    def __getitem__(self, gas_id: str) -> Gas:
        return self._gases[gas_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._gases)

    def __len__(self) -> int:
        return len(self._gases)

    def extended(self, gases: Iterable[Gas]) -> "Catalogue":
        return Catalogue([*self.values(), *gases])


def _basis(code: str, level: int) -> Message:
    return {
        "aegl": tr("US EPA AEGL-{level} for 60 minutes", level=level),
        "pac": tr("US DOE PAC-{level}", level=level),
        "idlh": tr("the NIOSH IDLH"),
        "rel": tr("the NIOSH recommended time-weighted average"),
        "pel": tr("the OSHA 8-hour limit"),
        "stel": tr("the 15-minute workplace limit of NIOSH or OSHA"),
        "lel": tr("a customary share of the lower explosive limit"),
        "eleventh": tr("an eleventh of AEGL-2, by this project's choice, since there is no AEGL-1"),
        "half": tr(
            "half the next limit, by this project's choice, since the published level lies above that"
        ),
        "confined_space": tr("the OSHA bounds for a confined space, 19.5 % and 23.5 %"),
        "oxygen_effects": tr("where a lack of oxygen impairs or can kill, and in proportion for a surplus"),
        "pid_light": tr("a reading clearly above background, by this project's choice"),
        "pid": tr("a site safety plan's level for an unknown vapour"),
    }[code]


def _gas(row: Mapping[str, str]) -> Gas:
    def number(column: str) -> float | None:
        return float(row[column]) if row[column] else None

    light, moderate, severe = map(_basis, row["bases"].split(), (1, 2, 3))
    source = sentences(
        tr("Light is {basis}.", basis=light),
        tr("Moderate is {basis}.", basis=moderate),
        tr("Severe is {basis}.", basis=severe),
    )
    name = in_languages(en=row["name"], zh=row["name_zh"])
    return Gas(
        id=row["id"],
        label=name if row["label"] == row["name"] else verbatim(row["label"]),
        name=name,
        formula=row["formula"],
        cas=row["cas"],
        molar_mass_g=number("molar_mass_g"),
        limits=GasLimits(
            float(row["light"]),
            float(row["moderate"]),
            float(row["severe"]),
            source,
            _CHECKED[row["checked"]],
        ),
        unit="pct" if row["unit"] == "pct" else "ppm",
        hazard="oxygen" if row["hazard"] == "oxygen" else "fire" if row["hazard"] == "fire" else "toxic",
        background=number("background") or 0.0,
        lel_pct=number("lel_pct"),
        groups=tuple(row["groups"].split()),
        spellings=tuple(filter(None, row["spellings"].split("|"))),
        hj212_2017=tuple(row["hj212_2017"].split()),
        hj212_2005=tuple(row["hj212_2005"].split()),
    )


CATALOGUE = Catalogue(
    map(_gas, csv.DictReader(files(__package__).joinpath("catalogue.csv").read_text("utf-8").splitlines()))
)
