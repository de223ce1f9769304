"""Cells to numbers: decimal commas, thousands marks, non-detects and no-data codes."""

import math
import re
import unicodedata
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from measurements.parsing.io.workbook import Codes, Floats, Workbook, factorize_texts
from measurements.parsing.values.censoring import Censoring, parse_censoring
from measurements.parsing.values.units import find_unit


class DecimalStyle(IntEnum):
    """What a number shows of its writer's decimal mark."""

    NONE = 0
    POINT = 1
    COMMA = 2
    POINT_OR_THOUSANDS = 3  # 1.250
    COMMA_OR_THOUSANDS = 4  # 1,250


@dataclass
class Numbers:
    value: Floats  # NaN where there is none; a doubtful mark is read as decimal
    mark: NDArray[np.int8]
    style: NDArray[np.int8]
    unit: Codes | None  # written in the cell itself
    qualifier: Codes | None  # likewise: the "J" of "8.5 J", or "ND"


_NUMBER = re.compile(
    r"(?P<before>[^\d.,+-]{0,30}?)\s*(?P<sign>[+-]?)\s*"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)"
    r"(?:\s*(?:[eE]|[x×*·]\s*10[eE^]?)(?P<power>[+-]?\d{1,3}))?\s*(?P<after>.{0,30})"
)
_POWER = re.compile("(?<=10)(?=⁻?[⁰¹²³⁴-⁹])")
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+") for mark in ".,"}
_ESTIMATED = re.compile(r"[eEJj~≈=*']*|(?:±|\+/?-)\s*[\d.,]+")
_NO_DATA = re.compile(r"-99+(?:\.9*0*)?|-888\.88|-[67]999\.")  # with HOBO's and Campbell's error codes
_NO_NUMBER = math.nan, Censoring.NONE, DecimalStyle.NONE, ""


def parse_numbers(workbook: Workbook, codes: Codes) -> Numbers:
    used, positions = workbook.find_distinct(codes)
    value = np.full(len(used), np.nan)
    if workbook.numbers is not None:
        in_cell = used < len(workbook.numbers)
        value[in_cell] = workbook.numbers[used[in_cell]]
    mark, style = np.zeros((2, len(used)), np.int8)
    unit, qualifier = np.zeros((2, len(used)), np.int32)
    text_indices = np.flatnonzero(np.isnan(value))
    for part, repeated in workbook.iter_text_chunks(used[text_indices]):
        inverse, texts = factorize_texts(repeated)
        values = np.array([_parse_plain_number(text) for text in texts])
        styles = np.array([_get_plain_style(text) for text in texts], np.int8)
        marks = np.zeros(len(texts), np.int8)
        units, qualifiers = np.zeros((2, len(texts)), np.int32)
        for index in np.flatnonzero(np.isnan(values)):
            values[index], marks[index], styles[index], written = parse_number(texts[index])
            units[index] = workbook.add_text(written)
            if marks[index] or not np.isnan(values[index]):
                qualifiers[index] = workbook.add_text(_extract_qualifier(texts[index], written))
        for array, chunk in (
            (value, values),
            (mark, marks),
            (style, styles),
            (unit, units),
            (qualifier, qualifiers),
        ):
            array[text_indices[part]] = chunk[inverse]
    value[~(np.abs(value) < 1e30)] = np.nan
    return Numbers(
        value[positions],
        mark[positions],
        style[positions],
        unit[positions] if unit.any() else None,
        qualifier[positions] if qualifier.any() else None,
    )


def _extract_qualifier(text: str, unit: str) -> str:
    """Return what a cell holds beside its number, its unit and a plain sign."""
    if not (match := _NUMBER.fullmatch(text)):
        return "" if any(map(str.isdigit, text)) else text.strip("<>≤≥ ")
    words = [match["before"], "" if unit or _POWER.search(text) else match["after"]]
    return " ".join(words).strip("<>≤≥=()'−– ")


def _parse_plain_number(text: str) -> float:
    """The common case, quickly: NaN leaves a text to `parse_number`."""
    if "_" in text:
        return math.nan
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _get_plain_style(text: str) -> int:
    """Return the `DecimalStyle` of a text that `_parse_plain_number` reads."""
    if (mark := text[-4:-3]) in _GROUPED and _GROUPED[mark].fullmatch(text.lstrip("+-")):
        return DecimalStyle.POINT_OR_THOUSANDS if mark == "." else DecimalStyle.COMMA_OR_THOUSANDS
    return DecimalStyle.POINT if "." in text else 2 * ("," in text)


def parse_number(text: str) -> tuple[float, Censoring, DecimalStyle, str]:
    """A cell's number, its mark, its style and the unit written after it."""
    if len(text) > 80:
        return _NO_NUMBER
    text = written = re.sub(r"^([<>≤≥ ]*)10\^", r"\1 1x10^", _POWER.sub("^", text))
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-").lstrip("'")
    match = _NUMBER.fullmatch(text)
    if match and match["before"] == "(":  # negative to an accountant, and uncertain to a chemist
        return _NO_NUMBER
    if not match:
        return math.nan, parse_censoring(text), DecimalStyle.NONE, ""
    mark, unit = Censoring.NONE, ""
    for word in (match["before"].strip(" ("), match["after"].strip(" ()")):
        if _ESTIMATED.fullmatch(word):
            continue
        if word == match["after"] and find_unit(word):
            unit = word
        elif word_mark := parse_censoring(word):
            mark = word_mark
        else:
            return _NO_NUMBER
    digits, style = _normalize_digits(match["digits"].replace(" ", "").replace("'", ""))
    if not digits or re.search(r"\d[⁰¹²³⁴-⁹]|<.*>", written):
        return _NO_NUMBER
    if style > DecimalStyle.COMMA and match["power"]:
        style = DecimalStyle(style - 2)
    return float(f"{match['sign']}{digits}e{match['power'] or 0}"), mark, style, unit


def _normalize_digits(text: str) -> tuple[str, DecimalStyle]:
    """The digits with a decimal point alone, or "" if the marks make no sense."""
    last = max(text.rfind("."), text.rfind(","))
    if last < 0:
        return text, DecimalStyle.NONE
    mark, integer_part, fraction_part = text[last], text[:last], text[last + 1 :]
    other, style, opposite = (
        (",", DecimalStyle.POINT, DecimalStyle.COMMA)
        if mark == "."
        else (".", DecimalStyle.COMMA, DecimalStyle.POINT)
    )
    if mark in integer_part:
        return (
            (text.replace(mark, ""), opposite) if _GROUPED[mark].fullmatch(text) else ("", DecimalStyle.NONE)
        )
    if other in integer_part:
        return (
            (f"{integer_part.replace(other, '')}.{fraction_part}", style)
            if _GROUPED[other].fullmatch(integer_part)
            else ("", style)
        )
    return f"{integer_part}.{fraction_part}", DecimalStyle(style + 2) if _GROUPED[mark].fullmatch(
        text
    ) else style


def is_no_data(values: Floats) -> NDArray[np.bool_]:
    codes = [
        value
        for value in np.unique(values[values <= -99]).tolist()
        if _NO_DATA.fullmatch(f"{value:f}".rstrip("0"))
    ]
    return np.isin(values, codes)


def round_significant(values: Floats) -> Floats:
    """To twelve significant digits, so that 123 cm is 1.23 m and no more."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.clip(11 - np.floor(np.log10(np.abs(values))), 0, 22)
        return np.round(values * scale) / scale
