"""What a concentration can be expressed as, and the factor to each parameter's own basis."""

import re

from measurements.parsing.text import split_entries

NITROGEN_MASS, PHOSPHORUS_MASS = 14.0067, 30.97376  # g/mol
NITROGEN_CODES = ("NH4-N", "NO2-N", "NO3-N", "NOx-N", "TKN", "Org-N", "TN")
# Conductivity at 25 °C over that at 20 °C, for natural waters (ISO 7888).
_CONDUCTIVITY_20_TO_25 = 1.116

_NAMES = {"nitrogen": "n", "phosphorus": "p", "calciumcarbonate": "caco3", "nitrate": "no3", "oxygen": "o2"}
_NAMES |= {"nitrite": "no2", "ammonium": "nh4", "phosphate": "po4", "orthophosphate": "po4", "carbon": "c"}
_NAMES |= dict.fromkeys(split_entries("no3n | no2n | nh4n | nh3n | noxn | nno3 | nno2 | nnh4 | nnh3"), "n")
_NAMES |= dict.fromkeys(split_entries("po4p | opo4p | ppo4"), "p")
_ELEMENT = "ag|al|ba|be|br|ca|cd|cl|co|cr|cu|fe|hg|li|mg|mn|mo|na|ni|pb|sb|se|si|sn|sr|zn|as|[bcfhiknopsuv]"
_FORMULA = re.compile(rf"(?:(?:{_ELEMENT})\d{{0,2}}){{1,6}}|las|mbas")

_NITROGEN = {"n": 1} | {
    ion: NITROGEN_MASS / mass
    for ion, mass in (("no3", 62.0049), ("no2", 46.0055), ("nh4", 18.0385), ("nh3", 17.0305))
}
_PHOSPHORUS = {"p": 1, "po4": PHOSPHORUS_MASS / 94.9714, "p2o5": 2 * PHOSPHORUS_MASS / 141.9445}
_CARBONATE = {"caco3": 1} | {
    ion: 50.04 / equivalent_mass
    for ion, equivalent_mass in (("hco3", 61.017), ("co3", 30.004), ("ca", 20.039), ("cao", 28.039))
}
_FACTORS: dict[str, dict[str, float]] = {
    **dict.fromkeys(NITROGEN_CODES, _NITROGEN),
    **dict.fromkeys(("PO4-P", "TP"), _PHOSPHORUS),
    **dict.fromkeys(("M-Al", "P-Al", "TH"), _CARBONATE),
    **{code: {"o2": 1, "o": 1} for code in ("DO", "BOD5", "COD", "pV")},
    **{code: {"c": 1} for code in ("TOC", "DOC")},
    "T-PO4": {"po4": 1, "p": 94.9714 / PHOSPHORUS_MASS},
    "SiO2": {"si": 60.0843 / 28.0855, "sio3": 60.0843 / 76.0837},
    "SO4": {"s": 96.06 / 32.06},
    "H2S": {"s": 34.08 / 32.06},
    "HCO3": {"caco3": 61.017 / 50.04},
    "Ca": {"caco3": 40.078 / 100.087},
    "Mg": {"caco3": 24.305 / 100.087},
    "Cl": {"nacl": 35.453 / 58.443},
    "Sal": {"nacl": 1},
    "SS": {"sst": 1},
    "TDS": {"sd": 1, "sdt": 1, "nacl": 1},
    "Phenols": {"c6h5oh": 1},
    "EC": {"20c": _CONDUCTIVITY_20_TO_25},
}


def is_basis(text: str) -> bool:
    """Whether `text` is a chemical formula, or the name of a substance that results are expressed as."""
    key = re.sub(r"[\s-]", "", text[:30].lower())
    return key in _NAMES or bool(_FORMULA.fullmatch(key))


def find_basis_factor(code: str, basis: str) -> float | None:
    """Return the factor from `basis` (a normalized key) to that of the catalogue's parameter `code`."""
    basis = _NAMES.get(basis, basis)
    if basis in ("", code.lower()) or (basis == "20c" and code != "EC"):
        return 1
    return _FACTORS.get(code, {}).get(basis)
