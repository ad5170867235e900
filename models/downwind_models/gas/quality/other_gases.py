"""The names of gases that cannot be graded. Air in which one was measured is not known to be safe."""

import re

from downwind_models.gas.quality.spelling import fold

# What stands for the gas in the text that `named_in` returns.
NAME = "\0"
LONGEST_LISTED = 64

# Beside its key, each gas's other formulas, its English and Chinese names and its code in HJ 212-2017.
# A space may be any separator, or none.
_SPELLINGS = {
    "cl2": "chlorine|氯气|cl 2|液氯|a21022",
    "hcl": "hydrogen chloride|氯化氢|hydrochloric acid|a21024",
    "hf": "hydrogen fluoride|氟化氢|hydrofluoric acid|氟化物|a21018",
    "ph3": "phosphine|磷化氢",
    "cocl2": "phosgene|光气|a99049",
    "o3": "ozone|臭氧|o 3|a05024",
    "no": "nitric oxide|一氧化氮|nitrogen monoxide|a21003",
    "clo2": "chlorine dioxide|二氧化氯",
    "eto": "ethylene oxide|环氧乙烷|c2h4o",
    "hcho": "formaldehyde|甲醛|ch2o|a31001",
    "benzene": "苯|c6h6|a25002",
    "vinyl_chloride": "氯乙烯|c2h3cl|vcm|a24046",
    "ash3": "arsine|砷化氢",
    "b2h6": "diborane|乙硼烷",
    "sih4": "silane|硅烷",
    "br2": "bromine|溴|溴气",
    "f2": "fluorine|氟|氟气",
    "hbr": "hydrogen bromide|溴化氢",
    "hno3": "nitric acid|硝酸",
    "cs2": "carbon disulfide|二硫化碳|a99051",
    "cos": "carbonyl sulfide|羰基硫",
    "ch3sh": "methyl mercaptan|甲硫醇|mercaptan|methanethiol|硫醇|a30022",
    "ch3br": "methyl bromide|溴甲烷|bromomethane|a24008",
    "ch3cl": "methyl chloride|氯甲烷|chloromethane|a24099",
    "so2f2": "sulfuryl fluoride|硫酰氟",
    "n2h4": "hydrazine|肼",
    "acrolein": "丙烯醛|c3h4o",
    "acrylonitrile": "丙烯腈|c3h3n|a99010",
    "propylene_oxide": "环氧丙烷|c3h6o",
    "methylamine": "甲胺|ch3nh2|ch5n",
    "mic": "methyl isocyanate|异氰酸甲酯|ch3nco|c2h3no",
    "toluene": "甲苯|c7h8|a25003",
    "styrene": "苯乙烯|c8h8|a25038",
    "methanol": "甲醇|ch3oh|ch4o|a30001",
    "acetone": "丙酮|ch3coch3|a31024",
    "butadiene": "1,3 butadiene|1,3 丁二烯|丁二烯|c4h6|a24078",
    "hexane": "n hexane|正己烷|c6h14|己烷|a24042",
    "ch4": "methane|甲烷|ch 4|a05002",
    "h2": "hydrogen|氢气",
    "propane": "丙烷|c3h8",
    "butane": "n butane|正丁烷|c4h10|丁烷",
    "ethylene": "乙烯|c2h4|ethene",
    "acetylene": "乙炔|c2h2",
    "co2": "carbon dioxide|二氧化碳|co 2|eco2|co2e|co2eq|a05001",
    "o2": "oxygen|氧气|o 2|含氧量|氧含量|a19001",
    "xylene": "xylenes|二甲苯|a25005",
    "lel": "lfl|ex|combustible|combustibles|flammable|lpg|可燃气体|可燃气|可燃",
    "voc": "vocs|tvoc|tvocs|pid|thc|nmhc|volatile organic compounds|挥发性有机物|非甲烷总烃|总烃",
}
_GAS_SPELT = {
    spelling: gas
    for gas, names in _SPELLINGS.items()
    for name in (gas.replace("_", " "), *names.split("|"))
    for spelling in (name.replace("sulf", "sulph"), name)
}
_GAS_RUN_TOGETHER = {spelling.replace(" ", ""): gas for spelling, gas in _GAS_SPELT.items()}
_SEPARATOR = r"[\s_-]?"
# The longest first, so that "chlorine dioxide" is not taken for chlorine.
_ANY_NAME = "|".join(sorted(_GAS_SPELT, key=len, reverse=True)).replace(" ", _SEPARATOR)
# In HJ 212-2017 the families a05 and a23 to a31 are gases and vapours, but for benzo[a]pyrene, which is dust.
_ANY_CODE = r"a(?:05|2[3-9]|3[01])[0-9]{3}(?<!a25044)"
_NAMES = re.compile(rf"(?<![a-z0-9])(?:{_ANY_NAME}|{_ANY_CODE})(?![a-z0-9])")
# These are also a row's number, a cosine, a microphone, evapotranspiration or an id. With no unit they
# are a gas only when written as its formula is.
_FORMULAS_ONLY = {
    "no": ("NO", "no", "NO(GT)"),
    "cos": ("COS",),
    "mic": ("MIC",),
    "f2": ("F2",),
    "eto": ("EtO", "ETO"),
    "ex": ("EX", "Ex"),
    "pid": ("PID",),
}

# These are too short to be known anywhere but in a frame.
HJ212_2005_CODES = frozenset(
    {"06", "08", "11", "12", "13", "16", "17", "18", "19", "s01", *map(str, range(21, 31))}
)

_NO_GAS = re.compile(
    r"pm\d*|tsp|dust|particles?|particulates?|aerosol|smoke|h2ov?|water|humidity|moisture|[ns]?ox|no[yz]"
    r"|(nitrogen|sul(f|ph)ur)?oxides|drift|clock|tds|salinity|ions?|nitr[ai]te|sul(f|ph)ate|ammonium"
    r"|.*(颗粒物|粉尘|水汽|水蒸气|湿度|氮氧化物|离子|氨氮).*"
)
_ION = re.compile(r"[a-z0-9]\^?[-−+](?![-a-z0-9(])")
_SUM = re.compile(r"(o3|no2?)\s*\+\s*(o3|no)")
_RAW = frozenset({"raw", "signal", "ticks", "resistance", "aux", "op1", "op2", "rh", "humidity", "pressure"})


def named_in(text: str, written: str, *, has_unit: bool) -> tuple[str, str]:
    """The gas that folded `text` names, or "", and the text with `NAME` in its place."""
    for name in _NAMES.finditer(text):
        if has_unit or written in _FORMULAS_ONLY.get(name[0], (written,)):
            return gas_called(name[0]) or name[0], text[: name.start()] + NAME + text[name.end() :]
    return "", text


def gas_called(name: str) -> str | None:
    """The gas, if `name` is its formula or name and nothing more."""
    return _GAS_RUN_TOGETHER.get(re.sub(_SEPARATOR, "", fold(name)))


def as_listed(name: str) -> str:
    """A key or a column's name as it is stored, shown and set aside."""
    return name.strip().lower()[:LONGEST_LISTED]


def is_no_gas(text: str, other_words: list[str], *, named: bool) -> bool:
    """Particles, water vapour, sums, ions and raw signals. `other_words` are those beside a gas's name."""
    if _SUM.search(text):
        return True
    if named:
        return "ppm" not in text and "ppb" not in text and not _RAW.isdisjoint(other_words)
    return _ION.search(text) is not None or any(map(_NO_GAS.fullmatch, other_words))
