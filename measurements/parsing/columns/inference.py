"""Roles that the cells of a column reveal when its header is not known."""

from collections.abc import Callable

from measurements.parsing.columns.mapping import ColumnMapping
from measurements.parsing.columns.resolver import LabelResolver
from measurements.parsing.io.workbook import Workbook, normalize_text
from measurements.parsing.layout.scanner import is_number
from measurements.parsing.reference.codes import CLEAN, LOOKUPS, SURFACE
from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import normalize_label
from measurements.parsing.values.dates import is_date
from measurements.parsing.values.units import find_unit

_MIN_PARAMETER_SHARE = 0.3  # of distinct cells: laboratories report many analytes outside the catalogue
_MIN_UNIT_SHARE = 0.6
_UNMISTAKABLE_CODES = ("groundwater", "bottom")  # these count even where every row has them
_MAX_CODE_COUNT = 12
_MAX_CODE_LENGTH = 30
_MAX_STATION_LENGTH = 60


def infer_roles(workbook: Workbook, mapping: ColumnMapping, resolver: LabelResolver) -> None:
    if mapping.table.transposed_at is not None:
        return
    labels = mapping.table.labels
    columns = [column for column in mapping.get_unassigned_columns() if not resolver.get_role(labels[column])]
    texts = {column: _get_sample_texts(workbook, mapping, column) for column in columns}
    texts = {column: cells for column, cells in texts.items() if not any(map(is_number, cells))}

    def assign_best(role: ColumnRole, matches: Callable[[str], object], min_share: float) -> None:
        shares = {c: sum(bool(matches(text)) for text in cells) / len(cells) for c, cells in texts.items()}
        best = max(shares, key=lambda c: (shares[c], sum(map(len, texts[c]))), default=None)
        if role not in mapping.roles and best is not None and shares[best] >= min_share:
            mapping.roles[role] = [best]
            del texts[best]

    if ColumnRole.VALUE in mapping.roles and not mapping.table.source_indices:
        assign_best(ColumnRole.UNIT, lambda text: len(text) > 1 and find_unit(text), _MIN_UNIT_SHARE)
        if not mapping.has_role(ColumnRole.PARAMETER):
            assign_best(
                ColumnRole.PARAMETER,
                lambda text: len(text) > 1 and resolver.resolve_label(text).code,
                _MIN_PARAMETER_SHARE,
            )
    for column in texts:
        if not resolver.resolve_label(labels[column]).code and (
            role := _infer_coded_role(workbook, mapping, column)
        ):
            mapping.roles.setdefault(role, []).append(column)


def _infer_coded_role(workbook: Workbook, mapping: ColumnMapping, column: int) -> ColumnRole | None:
    """Return the role whose code list explains a column that sets some rows apart from the others."""
    cells = mapping.get_cells(column)
    if len(_get_sample_texts(workbook, mapping, column)) > _MAX_CODE_COUNT:
        return None
    codes = [text for text in workbook.factorize_cells(cells)[0] if text]
    if len(codes) > _MAX_CODE_COUNT or any(len(code) > _MAX_CODE_LENGTH for code in codes):
        return None
    roles = [ColumnRole.LAYER, ColumnRole.MEDIUM, ColumnRole.STATISTIC]
    if mapping.has_role(ColumnRole.PARAMETER) and ColumnRole.QUALIFIER not in mapping.roles:
        roles.append(ColumnRole.QUALIFIER)
    for role in roles:
        meanings = {code: LOOKUPS[role](code) for code in codes}
        special_codes = [code for code, meaning in meanings.items() if meaning not in (CLEAN, SURFACE)]
        if role == ColumnRole.QUALIFIER:  # "Good" and "Poor" also describe weather, and "R" a bank
            special_codes = [code for code in special_codes if code.lower() not in ("r", "poor", "bad")]
            is_selective = not cells.all() or len(special_codes) < len(codes)
        else:
            special_codes = [code for code in special_codes if len(code) > 2]
            is_selective = bool({CLEAN, SURFACE} & set(meanings.values()))
            is_selective |= any(normalize_label(code) in _UNMISTAKABLE_CODES for code in codes)
        if role not in mapping.roles and all(meanings.values()) and special_codes and is_selective:
            return role
    return None


def find_likely_station_column(workbook: Workbook, mapping: ColumnMapping) -> str:
    """Return the label of the unused column that looks most like one of stations, or ""."""
    value_columns = {value_column.column for value_column in mapping.value_columns}
    scores: dict[str, tuple[bool, bool, int]] = {}
    for column in [*mapping.get_unassigned_columns(), *mapping.roles.get(ColumnRole.SAMPLE, ())]:
        label, texts = mapping.table.labels[column], _get_sample_texts(workbook, mapping, column)
        is_plausible = all(
            len(text) <= _MAX_STATION_LENGTH and not is_date(text) and (text.isdigit() or not is_number(text))
            for text in texts
        )
        if (
            label
            and column not in value_columns
            and is_plausible
            and (mapping.get_cells(column) > 0).mean() > 0.9
        ):
            repeats = len(texts) < len(mapping.sample_cells(column))
            scores[label] = not all(map(str.isdigit, texts)), repeats, -column
    return max(scores, key=scores.__getitem__, default="")


def _get_sample_texts(workbook: Workbook, mapping: ColumnMapping, column: int) -> set[str]:
    return set(map(normalize_text, set(workbook.get_texts(mapping.sample_cells(column)))))
