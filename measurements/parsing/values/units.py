"""Units, their spellings, and the factors between them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from measurements.parsing.reference.chemistry import NITROGEN_CODES, NITROGEN_MASS, PHOSPHORUS_MASS
from measurements.parsing.text import normalize_label, split_entries
from measurements.parsing.types import ParameterSpec


@dataclass(frozen=True)
class Unit:
    name: str
    dimension: str
    factor: float = 1
    offset: float = 0  # added before the factor
    basis: str = ""  # what a mass is expressed as: "n", "no3", "caco3"


# dimension -> (factor, spellings). The first spelling is the one shown.
_TABLE: dict[str, list[tuple[float, str]]] = {
    "mass": [
        (1, "mg/L | ppm | g/m3 | mg/dm3 | mg/lt | mg l-1 | µg/mL | parts per million"),
        (1e-3, "µg/L | ppb | mg/m3 | µg/lt | µg l-1 | mcg/l | µg/dm3"),
        (1e-6, "ng/L"),
        (1e3, "g/L | kg/m3 | mg/cm3 | mg/mL"),
    ],
    "moles": [(1, "mmol/L | mol/m3"), (1e-3, "µmol/L | µM | mmol/m3 | µmol l-1 | µmol/kg")],
    "charge": [(1, "meq/L | mval/l"), (1e-3, "µeq/L")],
    "hardness": [(10, "°fH | °Fr | Fr | FS | FSD"), (17.848, "°dH")],  # in mg/L of calcium carbonate
    "gas": [(1, "mL/L")],
    "salinity": [(1, "ppt | psu | ppth | ‰ | pss | g/kg | 0/00 | parts per thousand | pss-78 | ups")],
    "percent": [
        (1, "% | percent | pct | % sat | % saturation | % saturatn | percent saturation | pct sat | perc"),
        (1, "% | percent of saturation | % air sat | % doygunluk | % saturación | % saturação | percentage"),
        (1, "% | yüzde | prozent | pourcent | % Sättigung"),
        (100, "share of 1"),
    ],
    "temperature": [
        (1, "°C | C | C° | oC | 0C | deg C | cel | celsius | degrees Celsius | degree C | degrees C"),
        (1, "°C | deg Celsius | degree Celsius | centigrade | grados C | graus C | derece"),
        (5 / 9, "°F | F | oF | deg F | fahrenheit | degrees Fahrenheit | degrees F"),
        (1, "K | kelvin | deg K"),
    ],
    "conductance": [
        (1, "µS/cm | µmho/cm | µmhos/cm | µmho | µmhos | µS | µS cm-1"),
        (1, "µS/cm | µohm/cm | µS/sm | mikromhos/cm | mikromho/cm | mikroS/cm | mikroS"),
        (1e3, "mS/cm | dS/m | mmho/cm | mmhos/cm | mS | mS cm-1"),
        (10, "mS/m"),
        (0.01, "µS/m"),
        (1e4, "S/m"),
    ],
    "turbidity": [
        (1, "NTU | UNT | UTN | uT | NTRU | nephelometric turbidity units"),
        (1, "FNU | NFU | TE/F | FNRU | formazin nephelometric units"),
        (1, "FTU | FAU | formazin turbidity units"),
        (1, "JTU"),
    ],
    "colour": [
        (1, "Pt-Co | PCU | Hazen | TCU | CU | uH | UC | mg Pt/L | mg/L Pt-Co | mg Pt-Co/L | UPC"),
        (1, "Pt-Co | platinum cobalt units"),
    ],
    "length": [
        (1, "m | metros | mASD | mAOD"),
        (1e-2, "cm"),
        (1e-3, "mm"),
        (0.3048, "ft | feet | foot"),
        (0.0254, "in | inch | inches"),
    ],
    "flow": [
        (1, "m³/s | m3/sn | m3/sec | m3/seg | cms | cumecs | m3 s-1 | cubic meters per second"),
        (0.028316846592, "ft³/s | cfs | ft3/sec | cubic feet per second"),
        (1e-3, "L/s | l/sn | lt/sn | l/sec | lt/s | l/seg"),
        (1 / 3600, "m³/h | m3/saat | m3/hr"),
        (1 / 86_400, "m³/d | m3/day | m3/gün | m3/día"),
        (1 / 86.4, "ML/d | ML/day | megalitres per day"),
        (0.0438126363888889, "MGD | Mgal/d"),
        (6.30901964e-5, "gal/min | gpm"),
    ],
    "count": [
        (1, "/100 mL | MPN/100 mL | CFU/100 mL | #/100 mL | UFC/100 mL | NMP/100 mL | KOB/100 mL | MPN"),
        (1, "/100 mL | EMS/100 mL | col/100 mL | 1/100 mL | per 100 mL | CFU | colonies/100 mL | n/100 mL"),
        (1, "/100 mL | adet/100 mL | count/100 mL | counts/100 mL | org/100 mL | number/100 mL"),
        (100, "CFU/mL | UFC/mL | KOB/mL | MPN/mL | #/mL"),
    ],
    "voltage": [(1, "mV"), (1e3, "V | volt | volts")],
    "pressure": [
        (1, "hPa | mbar"),
        (10, "kPa"),
        (1.33322387, "mmHg | millimeters of mercury"),
        (33.8638867, "inHg"),
        (68.9475729, "psi | psi a"),
    ],
    "pH": [
        (1, "pH units | SU | std units | standard units | U pH | unidades de pH | pH unit | pH birimi"),
        (1, "pH units | unité pH"),
    ],
    "none": [(1, "none | unitless | units | unit | n/a | nu | adimensional | birimsiz | dimensionless")],
}
_TABLE |= {
    name: [(1, name)]
    for name in split_entries(
        "RFU | QSU | lux | ppfd | cells/mL | mg/kg | µg/kg | µg/g | m/sec | ft/s | kg/d | mg/m2"
    )
}
# Spellings that differ from another unit's only in case. None is a unit that is not supported or unclear.
_CASE_SENSITIVE = {
    "mM": Unit("mmol/L", "moles"),
    "°f": Unit("°fH", "hardness", 10),
    **dict.fromkeys(("mL/d", "ml/d", "mL/day", "ml/day")),
}
_OFFSETS = {"°F": -32, "K": -273.15}
_SHORT = {"milli": "m", "micro": "u", "nano": "n", "siemens": "s", "equivalents": "eq"}
_SPELT_OUT = re.compile(
    rf"{'|'.join(_SHORT)}|(g)ram(?:me)?s?|(l)it(?:er|re)s?|(m)et(?:er|re)s?|per(?!ce?n?t?$|cent)"
)
# What is left of µ and ° in a file that has been through the wrong program. Read as g/L, it would do harm.
_MOJIBAKE = re.compile(
    r"(?P<micro>(?:Â[µ]|Î¼|ï¿½|[\ufffd?æ])(?=[gS] ?/|mol|mho))|Â[°º]|(?:ï¿½|[\ufffd?ø])(?=[CF]\b)"
)


def repair_mojibake(text: str) -> str:
    return _MOJIBAKE.sub(lambda match: "µ" if match["micro"] else "°", text)


def _make_unit_key(text: str) -> str:
    """The same for "mg/L" and "milligrams per litre"."""
    key = normalize_label(text).replace("centimet", "cmet")
    return _SPELT_OUT.sub(lambda word: _SHORT.get(word[0]) or word[1] or word[2] or word[3] or "", key)


_UNITS = {
    _make_unit_key(spelling): Unit(names[0], dimension, factor, _OFFSETS.get(names[0], 0))
    for dimension, rows in _TABLE.items()
    for factor, spellings in rows
    for names in [split_entries(spellings)]
    for spelling in names
}

BASIS = (
    "nitrogen|phosphorus|calcium ?carbonate|nitr[ai]te|ammonium|(?:ortho)?phosphate"
    "|(?:no3|no2|nh4|nh3|nox)-?n|n-?(?:no3|no2|nh4|nh3)|o?po4-?p|p-?po4"
    "|caco3|hco3|co3|cao|p2o5|sio2|no3|no2|nh4|nh3|po4|so4|nacl|o2|sst?|sdt?"
    "|si|ca|cl|mg|na|fe|mn|al|as|cd|cr|cu|hg|ni|pb|se|zn|[bnpcskf]"
)
_WITH_BASIS = re.compile(rf"(?:([mun]?g|[mu]mol)({BASIS})(l|l1|lt|dm3|m3)|(.+?)(?:as|como|de)?({BASIS}))")
REFERENCE = re.compile(
    r"(?:@|(?<![a-z])(?:at|[aà]|bei)[ _])?[ _]?(?<![\d.])(20|25|103|105|180)[ _]?(?:[°º]|deg(?:rees)? ?)?"
    r"c(?:elsius)?(?![a-z])",
    re.IGNORECASE,
)

# mg/L in one unit of another dimension.
_IONS = {"Na": 22.99, "K": 39.098, "Cl": 35.453, "HCO3": 61.017, "F": 18.998}
_MASS_FACTORS: dict[str, Mapping[str, float]] = {
    "moles": dict.fromkeys(NITROGEN_CODES, NITROGEN_MASS)
    | _IONS
    | {
        "DO": 31.998,
        "PO4-P": PHOSPHORUS_MASS,
        "TP": PHOSPHORUS_MASS,
        "SiO2": 60.0843,
        "Ca": 40.078,
        "Mg": 24.305,
        "SO4": 96.06,
    }
    | {"TOC": 12.011, "DOC": 12.011, "M-Al": 50.04, "TH": 100.087},
    "charge": dict.fromkeys(("NH4-N", "NO2-N", "NO3-N"), NITROGEN_MASS)
    | _IONS
    | {"M-Al": 50.04, "P-Al": 50.04, "TH": 50.04, "Ca": 20.039, "Mg": 12.153, "SO4": 48.03},
    "hardness": {"TH": 1, "M-Al": 1, "P-Al": 1},
    "gas": {"DO": 1.429},
    "salinity": {"TDS": 1000, "Sal": 1000},
}


@lru_cache(maxsize=20_000)
def find_unit(text: str) -> Unit | None:
    if (spelling := text.strip("()[] ")) in _CASE_SENSITIVE:
        return _CASE_SENSITIVE[spelling]
    key = _make_unit_key(REFERENCE.sub("", repair_mojibake(text)))
    if key == "ms" and re.search("/|per|met", text):
        return Unit("m/s", "m/sec")
    if key in _UNITS:
        return _UNITS[key]
    if match := _WITH_BASIS.fullmatch(key):
        amount, inner, volume, bare_unit, outer = match.groups()
        unit = _UNITS.get(bare_unit or amount + volume)
        if unit and unit.dimension in ("mass", "moles", "charge"):
            return replace(unit, basis=inner or outer)
    return None


def find_conversion(unit: Unit, target: ParameterSpec) -> tuple[float, float] | None:
    """Return the (offset, factor) from `unit` to the unit of `target`, or None if they are incompatible."""
    target_unit = find_unit(target.unit or "none")
    if unit.dimension == "pH":
        unit = _UNITS["none"]
    if unit.name == "°fH" and target_unit and target_unit.dimension == "temperature":
        unit = _UNITS["degf"]
    if target_unit is None:
        return None
    factor = unit.factor / target_unit.factor
    if unit.dimension != target_unit.dimension:
        to_mass = [
            1 if u.dimension == "mass" else _MASS_FACTORS.get(u.dimension, {}).get(target.code)
            for u in (unit, target_unit)
        ]
        if not (to_mass[0] and to_mass[1]):
            return None
        factor *= to_mass[0] / to_mass[1]
    return unit.offset - target_unit.offset / factor, factor
