"""The thesis's three sets of inputs."""

from collections.abc import Iterable
from typing import Any

from forecasting.engine.base import Refused

SEASON = "season"  # the period's number within the year

_VS2 = (SEASON, "BOD5", "COD", "Col", "pH", "SS", "T", "TDS", "Turb")
_IONS = ("B", "Ca", "Cl", "CO2", "Fe", "H2S", "K", "M-Al", "Mg", "Mn", "Na", "P-Al", "SO4", "TH")
_LOADS = ("F-Coli", "F-Strp", "T-Coli", "NO2-N", "NO3-N", "TKN", "T-PO4", "Phenols", "pV", "Q", "TS")

INPUT_SETS = {"VS-1": (*_VS2, *_IONS, *_LOADS), "VS-2": _VS2, "VS-3": (SEASON, "T")}


def parse_input_names(inputs: Any) -> tuple[str, ...]:
    """From a list, or from text with commas."""
    names = inputs.split(",") if isinstance(inputs, str) else inputs
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise Refused("bad-inputs", inputs=str(inputs))
    return tuple(name.strip() for name in names if name.strip())


def expand_inputs(names: Iterable[str], target: str) -> tuple[str, ...]:
    """Replace each set's name by its members. The target enters by feedback, never as an input."""
    codes = (code for name in names for code in INPUT_SETS.get(name.upper(), (name,)))
    return tuple(code for code in dict.fromkeys(codes) if code != target)
