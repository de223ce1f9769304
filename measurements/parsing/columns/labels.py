"""Parsing a label such as "Nitrat Azotu (mg/ L)" into a parameter, a unit and a basis."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from measurements.parsing.reference.aliases import (
    ALIASES,
    FIELD_PARAMETERS,
    FILLERS,
    FRACTIONED,
    IMPLIED_PARAMETERS,
    SYNONYMS,
)
from measurements.parsing.reference.catalogue import CATALOGUE
from measurements.parsing.text import normalize_label, split_camel_case, split_entries
from measurements.parsing.values.units import BASIS, REFERENCE, find_unit, repair_mojibake

_TOKEN = re.compile(r"[^\W_]+|[%°#‰℃]")
_BRACKETS = re.compile(r"(?:[(\[{]| - )([^()\[\]{}]*)(?:[)\]}]|$)")
_INSTRUMENT = re.compile(
    r"\((?:LGR|SEN) S/N[^)]*\)|\(\d{6,}\)|\b\d{2}[A-Z]\d{6}\b|\bCh: ?\d ?-|.*\*retired\*+use|\*+|\u0307"
)
_AS = re.compile(rf"(?<![^\W_])(?:as|como)[ _]?({BASIS})(?![^\W_])", re.IGNORECASE)
_DEPTH = re.compile(
    r"(?:(?<![^\W_])at |[ _@(])(\d{1,3}(?:[.,]\d+)?) ?(m|ft)(?![^\W_]|[/³ ]?[/lL]\b)(?: depth)?"
)
_NON_FILTERABLE = re.compile(r"non[- ]?filte?rable", re.IGNORECASE)
_LABORATORY = re.compile(r"(?<![a-z])lab(?:or[a-z]*)?(?![a-z])|^temperature, sample", re.IGNORECASE)
_FRACTIONS = {"total": "", "dissolved": "dis", "suspended": "sus"}
_STATISTICS = {"maximum": "max", "minimum": "min"}
VARIANT_WORDS = frozenset({*_FRACTIONS, *_STATISTICS})
# Words that leave the parameter as it is, and what they add to the rank.
_RANK_OFFSETS = {"adjusted": -1, "raw": 1, "median": 1, "1": 1, "2": 1, "3": 1}
_SUFFIX_WORDS = {*_STATISTICS, *_RANK_OFFSETS, "bottom"}
_PARTICULATE_CODES = ("SS", "Turb", "Chla")  # these are suspended matter in any case
_BASIS_WORDS = {"nitrogen", "phosphorus", "caco3", "oxygen"}
_FOOT = 0.3048
_MAX_LABEL_LENGTH = 300


@dataclass(frozen=True)
class ParsedLabel:
    name: str  # the label without its unit
    unit: str = ""  # as written; "none" where the label says that there is none
    basis: str = ""
    code: str = ""  # in the catalogue
    variant: str = ""  # such as "dis" or "dis-max": a parameter of its own, in the same unit
    rank: int = 0  # the lowest wins among columns for one parameter
    layer: str = ""  # "bottom" or none
    depth: float | None = None  # in metres


def _make_word_set(text: str) -> frozenset[str]:
    text = _NON_FILTERABLE.sub("suspended", text).replace("Ç.O", "ÇO").replace("ª", " ").replace("T°", "T")
    words = ("oxygen" if token in ("ÇO", "ço") else normalize_label(token) for token in _TOKEN.findall(text))
    return frozenset(SYNONYMS.get(word, word) for word in words if word not in FILLERS)


def _build_index() -> dict[frozenset[str] | str, ParsedLabel]:
    aliases = {spec.code: [spec.code, spec.name, spec.name_tr] for spec in CATALOGUE}
    catalogue_codes = set(aliases)
    for code, text in ALIASES.items():
        aliases.setdefault(code, []).extend(split_entries(text))
    index: dict[frozenset[str] | str, ParsedLabel] = {}
    for full_code, names in aliases.items():
        code, variant = (full_code, "") if full_code in catalogue_codes else full_code.rsplit("-", 1)
        for name in names:
            entry = ParsedLabel("", code=code, variant=variant, rank=int(name.startswith("~")))
            index[_make_word_set(name)] = entry
            if name != "ço":  # which would make oxygen of cobalt
                index.setdefault(normalize_label(name), entry)
    return index


_INDEX = _build_index()


@lru_cache(maxsize=20_000)
def parse_label(label: str, unit: str = "", modifiers: str = "", basis: str = "") -> ParsedLabel:
    """Parse `label`. `unit` wins over a unit in it; `modifiers` are `VARIANT_WORDS` from other columns."""
    if len(label) > _MAX_LABEL_LENGTH or not any(letter.isalpha() for letter in label):
        return ParsedLabel(label, unit)
    if depth := _DEPTH.search(label):  # "DO at 2 m"
        description = parse_label(f"{label[: depth.start()]} {label[depth.end() :]}", unit, modifiers, basis)
        if description.code not in ("", "AirT", "Depth", "Stage", "Secchi"):
            metres = float(depth[1].replace(",", ".")) * (_FOOT if depth[2] == "ft" else 1)
            return replace(description, depth=round(metres, 6))
    description = _describe_text(label, unit, modifiers, basis)
    if not description.code and split_camel_case(label) != label:  # "WaterTempC"
        alternative = _describe_text(split_camel_case(label), unit, modifiers, basis)
        description = alternative if alternative.code else description
    return _apply_label_hints(description, label)


def _describe_text(label: str, unit: str, modifiers: str, basis: str) -> ParsedLabel:
    text = REFERENCE.sub(" ", _INSTRUMENT.sub("", repair_mojibake(label)))
    if basis_match := _AS.search(text):
        text, basis = text[: basis_match.start()] + text[basis_match.end() :], basis_match[1]
    name, label_unit, description = _split_label(text, unit, modifiers)
    unit = unit or label_unit
    parsed_unit, words = find_unit(unit), _make_word_set(name)
    dimension = parsed_unit.dimension if parsed_unit else ""
    if not description and parsed_unit and not words:
        code = "DOsat" if "saturation" in _make_word_set(text) else IMPLIED_PARAMETERS.get(dimension, "")
        description = ParsedLabel("", code=code, rank=1)
    description = description or ParsedLabel("")
    if description.code == "DO" and dimension == "percent":
        description = replace(description, code="DOsat")
    element = "n" if "nitrogen" in words else "p" if "phosphorus" in words else ""
    if description.code == "P-Al":  # its P is phenolphthalein
        element = ""
    basis = (parsed_unit and parsed_unit.basis) or normalize_label(basis) or element
    if not description.code and not label_unit:
        name = _trim_name(_INSTRUMENT.sub("", label))
    elif not description.code and basis_match:
        name = _trim_name(f"{name} {basis_match[0]}")
    return replace(description, name=name or label, unit=unit, basis=basis)


def _apply_label_hints(description: ParsedLabel, label: str) -> ParsedLabel:
    """Apply the parts of `label` that the lookup ignores: the place of measurement and the reference."""
    code, is_from_laboratory = description.code, bool(_LABORATORY.search(label))
    if code == "T" and is_from_laboratory:
        return ParsedLabel(description.name, description.unit)
    if code == "EC" and "20" in REFERENCE.findall(f"{label} {description.unit}"):
        return replace(description, basis="20c", rank=description.rank + 1)
    if code in FIELD_PARAMETERS:
        return replace(description, rank=description.rank + is_from_laboratory)
    # Beside NH4, NH3 is the un-ionised part. Alone, it is many laboratories' name for all ammonia.
    is_nh3 = code == "NH4-N" and normalize_label(description.name) in ("nh3", "nh3n")
    return replace(description, rank=description.rank + is_nh3)


def _split_label(text: str, unit: str, modifiers: str) -> tuple[str, str, ParsedLabel | None]:
    """Return a label's name, the unit written in it, and the parameter of that name."""
    whole_match = _identify_parameter(text, modifiers)
    if whole_match and not re.search(r"\(\s*\)|[°%/]|[\W_]pct", text):
        return _trim_name(text), "", whole_match
    name, label_unit = _split_unit(text)
    if unit and len(label_unit) == 1 and label_unit.isalpha() and find_unit(label_unit) != find_unit(unit):
        return _trim_name(text), "", whole_match  # chlorophyll c is not in °C
    if label_unit and (repeated := _split_unit(name))[1] and find_unit(repeated[1]) == find_unit(label_unit):
        name = repeated[0]  # "DO Percent Sat, %"
    name = _trim_name(name)
    # With no name, mg/L is not magnesium.
    description = _identify_parameter(name, modifiers) or (whole_match if name else None)
    if not (description or unit or label_unit) and (
        last := re.search(r"\s[(\[]([^()\[\]]{1,25})[)\]]$", text)
    ):
        head = text[: last.start()]
        if "/" in last[1] or not (_identify_parameter(head, modifiers) or " " in last[1]):
            return head, last[1], _identify_parameter(head, modifiers)  # an unknown unit
    return name, label_unit, description


def has_word(text: str, word: str) -> bool:
    """Whether `text` holds `word` or a synonym of it."""
    return _make_word_set(word) <= _make_word_set(text)


def _trim_name(name: str) -> str:
    return " ".join(re.sub(r"[(\[][\s,/]*[)\]]", " ", name).split()).strip(" ,;:_-./")


def _split_unit(text: str) -> tuple[str, str]:
    """Take out the longest run of tokens that spells a unit; of equals, the last."""
    if re.search(r"\(\s*\)\s*$", text):
        return text, "none"
    tokens = list(_TOKEN.finditer(text))[-14:]
    best: tuple[int, int] | None = None
    longest = 0
    for first in range(len(tokens)):
        for last in range(first, min(first + 6, len(tokens))):
            start, end = tokens[first].start(), tokens[last].end()
            key, unit = normalize_label(text[start:end]), find_unit(text[start:end])
            # "m", "C" and "in" are units only at the end of a label, and never all of it.
            misplaced = len(key) <= 2 and (first == 0 or bool(_make_word_set(text[end:]) - _SUFFIX_WORDS))
            fragment = text[:start].rstrip().endswith("/") and text[start].isalpha()  # the cm of µX/cm
            if unit and not (misplaced or fragment or (first == 0 and unit.basis)) and len(key) >= longest:
                best, longest = (start, end), len(key)
    if best is None:
        return text, ""
    spelling = text[best[0] : best[1]]
    unit = find_unit(spelling)
    if unit and (re.search(r"[_.()]", spelling) or unit.dimension == "count"):
        spelling = f"{unit.name} as {unit.basis.upper()}" if unit.basis else unit.name
    return f"{text[: best[0]]} {text[best[1] :]}", spelling


def _identify_parameter(name: str, modifiers: str) -> ParsedLabel | None:
    for spelling in (name, split_camel_case(name)):
        if description := _lookup_parameter(spelling, modifiers):
            return description
    # "Dissolved oxygen (DO)": the brackets repeat the name.
    outer, inner = _BRACKETS.sub(" ", name), list(filter(_make_word_set, _BRACKETS.findall(name)))
    if outer != name and (description := _lookup_parameter(outer, modifiers)):
        codes = {other and other.code for other in (_lookup_parameter(part, "") for part in inner)}
        if codes == {description.code} or _make_word_set(" ".join(inner)) <= _BASIS_WORDS:
            return description
    return None


def _lookup_parameter(name: str, modifiers: str) -> ParsedLabel | None:
    words, key = _make_word_set(name), normalize_label(name)
    # "DO 2" is a second column of oxygen, but "K-2" is a station.
    suffixes = words & _SUFFIX_WORDS if words not in _INDEX and key not in _INDEX else frozenset()
    if len(key) <= 2 and suffixes:
        return None
    words -= suffixes
    all_words = words | suffixes | _make_word_set(modifiers)
    fraction = next((word for word in ("suspended", "dissolved") if word in all_words), "")
    stem = words.difference(_FRACTIONS)
    forms: list[frozenset[str] | str] = [words, key, words - {"total"}, stem]
    if fraction and stem == {"solids"}:
        forms = [stem | {fraction}]
    elif fraction == "dissolved" and stem in ({"organic", "carbon"}, {"toc"}):
        forms = ["doc"]
    entry = next((_INDEX[form] for form in forms if form and form in _INDEX), None)
    if entry is None or (fraction == "suspended" and entry.code not in (*FRACTIONED, *_PARTICULATE_CODES)):
        return None
    variants = [entry.variant, _FRACTIONS[fraction] if fraction and entry.code in FRACTIONED else ""]
    variants += [short for word, short in _STATISTICS.items() if word in all_words][:1]
    return replace(
        entry,
        variant="-".join(filter(None, variants)),
        rank=entry.rank + sum(_RANK_OFFSETS.get(word, 0) for word in suffixes),
        layer="bottom" if "bottom" in suffixes else "",
    )
