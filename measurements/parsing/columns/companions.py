"""Columns of a wide table that give the unit of one column of values, or qualify it."""

import re

from measurements.parsing.columns.labels import parse_label
from measurements.parsing.columns.mapping import ColumnMapping
from measurements.parsing.columns.resolver import LabelResolver
from measurements.parsing.io.workbook import Workbook
from measurements.parsing.reference.headers import COMPANION_WORDS
from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import make_key_set, normalize_label
from measurements.parsing.values.censoring import parse_censoring

type Companions = dict[int, tuple[int, ColumnRole]]  # column -> (its column of values, its role)

_ROLES = {word: role for role, words in COMPANION_WORDS.items() for word in make_key_set(words)}
_FILLERS = make_key_set("code | codes | value | data | result")
_UNMISTAKABLE_WORDS = make_key_set("qc | qa | qaqc | flag | flags | qualifier")
_SIGNS = set("<>≤≥")


def has_only_signs(workbook: Workbook, mapping: ColumnMapping, column: int) -> bool:
    texts = set(workbook.get_texts(mapping.sample_cells(column))) - {"=", "-"}
    return bool(texts) and texts <= _SIGNS


def find_companions(workbook: Workbook, mapping: ColumnMapping, resolver: LabelResolver) -> Companions:
    labels = mapping.table.labels
    signs = [
        column for column in mapping.get_unassigned_columns() if has_only_signs(workbook, mapping, column)
    ]
    companions = {column: (column + 1, ColumnRole.QUALIFIER) for column in signs} | _match_headers(labels)
    assigned = mapping.get_assigned_columns()
    # A limit concerns one value, so a column that marks non-detects belongs to its neighbour.
    for role in (ColumnRole.QUALIFIER, ColumnRole.REMARK):
        for column in mapping.roles.get(role, ()):
            if (
                column not in companions
                and workbook.map_cells(mapping.get_cells(column), parse_censoring).any()
            ):
                step = 1 if has_only_signs(workbook, mapping, column) else -1
                neighbours = (c for c in (column + step, column - step) if 0 <= c < len(labels))
                owner = next((c for c in neighbours if c not in assigned and c not in companions), None)
                companions |= {} if owner is None else {column: (owner, role)}
    return {
        column: (owner, role)
        for column, (owner, role) in companions.items()
        if owner not in assigned and resolver.get_choice(labels[column]).lower() in ("", role)
    }


def _match_headers(labels: list[str]) -> Companions:
    """Match headers such as "pH Units", "00300_cd", "Sinal Nitrato", "DO QC flag" and "r00300"."""
    keys = [normalize_label(label) for label in labels]
    reversed_labels = list(enumerate(labels))[::-1]
    columns_by_name = {
        normalize_label(parse_label(label).name): column for column, label in reversed_labels if label
    }
    columns_by_name |= {keys[column]: column for column, _label in reversed_labels if keys[column]}
    columns_by_code = {
        parse_label(label).code: column for column, label in reversed_labels if parse_label(label).code
    }
    companions: Companions = {}
    for column, (label, key) in enumerate(zip(labels, keys, strict=True)):
        previous = companions[column - 1][0] if column - 1 in companions else column - 1
        for word, rest in _split_header(label):
            if len(word) == 1 and parse_label(label).code:  # "Temp F" holds no flags
                continue
            owner = columns_by_name.get(normalize_label(rest)) if rest else None
            if owner is None and rest and len(word) > 1 and word != "cd":
                owner = columns_by_code.get(parse_label(rest).code)
            is_repeated = not rest and len(key) > 1 and keys.count(key) > 1
            is_unmistakable = rest and word in _UNMISTAKABLE_WORDS and not parse_label(label).unit
            if owner is None and column and (is_repeated or is_unmistakable):
                owner = previous
            if owner not in (None, column):
                companions[column] = owner, _ROLES[word]
                break
        if re.fullmatch(r"r\d{5}", key) and f"p{key[1:]}" in columns_by_name:
            companions[column] = columns_by_name[f"p{key[1:]}"], ColumnRole.QUALIFIER
    return companions


def _split_header(label: str) -> list[tuple[str, str]]:
    """Return (companion word, rest of the header) for each way to take such words off either end."""
    words = [word for word in re.split(r"[^\w%]+|_|(?<=[a-z]{2})(?=[A-Z])|(?<=pH)(?=[A-Z])", label) if word]
    keys = [normalize_label(word) for word in words]
    splits = []
    for start in reversed(range(len(words))):
        if keys[start] in _ROLES:
            splits.append((keys[start], " ".join(words[:start])))
        elif keys[start] not in _FILLERS:
            break
    if len(words) > 1 and keys[0] in _ROLES and not (splits and not splits[-1][1]):
        splits.append((keys[0], " ".join(words[1:])))
    # "DO QC flag" is tried as a whole suffix first.
    return splits[-1:] if splits and not splits[-1][1] else sorted(splits, key=lambda split: len(split[1]))
