"""Assigning roles to the columns of a table."""

import re
from collections import defaultdict

import numpy as np

from measurements.parsing.columns.header_roles import PLAIN_DEPTH_RANK, PLAIN_NAME_RANK, is_about_instrument
from measurements.parsing.columns.inference import infer_roles
from measurements.parsing.columns.mapping import SAMPLE_SIZE, ColumnMapping
from measurements.parsing.columns.resolver import USER_CHOICE_RANK, LabelResolver
from measurements.parsing.formats.native import is_native
from measurements.parsing.io.workbook import Workbook, group_rows
from measurements.parsing.layout.scanner import is_number
from measurements.parsing.layout.tables import SourceTable
from measurements.parsing.reference.headers import SAMPLE_NAME_HEADERS
from measurements.parsing.reference.row_labels import is_summary
from measurements.parsing.roles import CODED_ROLES, STATION_ROLES, ColumnRole
from measurements.parsing.text import normalize_label
from measurements.parsing.values.date_parts import get_date_parts
from measurements.parsing.values.dates import MISSING, find_time_start, is_date, parse_day

type Ranked = dict[ColumnRole, list[int]]
_REPEATABLE_ROLES = {
    *CODED_ROLES,
    *(ColumnRole.DEPTH, ColumnRole.DEPTH_UNIT, ColumnRole.LATITUDE, ColumnRole.LONGITUDE),
    *(ColumnRole.FLAG, ColumnRole.METHOD, ColumnRole.SAMPLE, ColumnRole.COMMENT, ColumnRole.IGNORE),
}


def assign_roles(workbook: Workbook, table: SourceTable, resolver: LabelResolver) -> ColumnMapping:
    """Give each role to the best-ranked column that is not empty."""
    mapping = ColumnMapping(table, {})
    candidates: dict[ColumnRole, list[tuple[int, int]]] = defaultdict(list)
    for column, label in enumerate(table.labels):
        if label and (ranked_role := resolver.get_role(label)) and mapping.sample_cells(column).size:
            role, rank = ranked_role
            if role == ColumnRole.FLAG and rank != USER_CHOICE_RANK and not is_native(table.labels):
                role = ColumnRole.QUALIFIER
            if role == ColumnRole.MEDIUM and is_summary(label):  # "Media" is also Spanish for "mean"
                is_numeric = any(map(is_number, mapping.get_examples(workbook, column)))
                role = ColumnRole.IGNORE if is_numeric else role
            if column != table.value_column:
                candidates[role].append((rank, column))
    if candidates.keys() >= {ColumnRole.PARAMETER, ColumnRole.LIMIT} and ColumnRole.VALUE not in candidates:
        # The column of values is empty where every result is a non-detect.
        for column, label in enumerate(table.labels):
            if label and (ranked_role := resolver.get_role(label)) and ranked_role[0] == ColumnRole.VALUE:
                candidates[ColumnRole.VALUE].append((ranked_role[1], column))
    ranked = {role: [column for _, column in sorted(pairs)] for role, pairs in candidates.items()}
    best_ranks = {role: min(pairs)[0] for role, pairs in candidates.items()}
    if best_ranks.get(ColumnRole.DATE) != USER_CHOICE_RANK:
        _select_date_column(workbook, mapping, ranked)
    if ColumnRole.NAME not in ranked:  # "Station" beside "Station code"
        others = ranked.get(ColumnRole.STATION, [])[1:]
        ranked[ColumnRole.NAME] = [
            c for c in others if not re.search(r"(?i)(?:no|number|code|id)$", table.labels[c])
        ]
    mapping.roles = {
        role: columns if role in _REPEATABLE_ROLES else columns[:1]
        for role, columns in ranked.items()
        if columns
    }
    if table.value_column is not None:
        mapping.roles[ColumnRole.VALUE] = [table.value_column]
    _select_station_column(workbook, mapping, best_ranks)
    is_plain_depth = best_ranks.get(ColumnRole.DEPTH, 0) >= PLAIN_DEPTH_RANK
    if is_plain_depth and ColumnRole.VALUE not in mapping.roles and _is_logged(workbook, mapping):
        del mapping.roles[ColumnRole.DEPTH]
    infer_roles(workbook, mapping, resolver)
    return mapping


def _select_date_column(workbook: Workbook, mapping: ColumnMapping, ranked: Ranked) -> None:
    """The date is the first column so named that holds dates; failing that, any that does."""

    def get_date_share(column: int) -> float:
        texts = workbook.get_texts(mapping.sample_cells(column)[:40])
        return float(
            np.mean([max(parse_day(text[: find_time_start(text)])[:3]) != MISSING for text in texts])
        )

    named, times = ranked.get(ColumnRole.DATE, []), ranked.get(ColumnRole.TIME, [])
    dated = next(
        (column for column in named + times + ranked.get(ColumnRole.DAY, []) if get_date_share(column) > 0.5),
        None,
    )
    elsewhere = named or get_date_parts(ranked) or ColumnRole.DATE in mapping.table.metadata
    if dated is None and not elsewhere:
        assigned = {column for columns in ranked.values() for column in columns}
        free = (column for column in range(len(mapping.table.labels)) if column not in assigned)
        samples = ((column, workbook.get_texts(mapping.sample_cells(column)[:10])) for column in free)
        dated = next((column for column, texts in samples if 2 * sum(map(is_date, texts)) > len(texts)), None)
    if dated is not None:
        for role in (ColumnRole.TIME, ColumnRole.DAY):
            ranked[role] = [column for column in ranked.get(role, []) if column != dated]
        ranked[ColumnRole.DATE] = [dated]


def _select_station_column(
    workbook: Workbook, mapping: ColumnMapping, best_ranks: dict[ColumnRole, int]
) -> None:
    """Decide whether a column headed "code", or one of samples, identifies the stations."""
    roles = mapping.roles
    if code := roles.pop(ColumnRole.CODE, None):
        has_named_samples = {ColumnRole.NAME, ColumnRole.DATE} <= roles.keys()
        if best_ranks[ColumnRole.CODE] == USER_CHOICE_RANK:
            roles[ColumnRole.STATION] = code
        elif has_named_samples and _is_subdivided(workbook, mapping, roles[ColumnRole.NAME][0], code[0], 1.5):
            roles.setdefault(ColumnRole.SAMPLE, code)
        else:
            roles.setdefault(ColumnRole.STATION, code)
    has_station = ColumnRole.STATION in roles or mapping.table.metadata.keys() & STATION_ROLES
    has_proper_name = ColumnRole.NAME in roles and best_ranks.get(ColumnRole.NAME, 0) < PLAIN_NAME_RANK
    if (
        has_station
        or has_proper_name
        or ColumnRole.DATE not in roles
        or best_ranks.get(ColumnRole.SAMPLE) == USER_CHOICE_RANK
    ):
        return
    for column in roles.get(ColumnRole.SAMPLE, ()):
        if _has_station_names(workbook, mapping, column):
            roles[ColumnRole.STATION] = [column]
            roles[ColumnRole.SAMPLE].remove(column)
            if not roles[ColumnRole.SAMPLE]:
                del roles[ColumnRole.SAMPLE]
            return


def _is_subdivided(workbook: Workbook, mapping: ColumnMapping, column: int, by: int, factor: float) -> bool:
    """Whether the distinct cells of `column` stand beside more than `factor` distinct cells of `by` each."""
    groups, parts = (workbook.factorize_cells(mapping.get_cells(c))[1] for c in (column, by))
    return len(group_rows(groups, parts)[0]) > factor * len(group_rows(groups)[0])


def _has_station_names(workbook: Workbook, mapping: ColumnMapping, column: int) -> bool:
    """Whether a column of samples holds names of stations, as opposed to serial numbers."""
    date_column = mapping.roles[ColumnRole.DATE][0]
    is_name = normalize_label(mapping.table.labels[column]) in SAMPLE_NAME_HEADERS
    recurs = _is_subdivided(workbook, mapping, column, date_column, 1.4)
    if names := mapping.roles.get(ColumnRole.NAME):  # such as "under the bridge", which stations can share
        return is_name and (recurs or not _is_subdivided(workbook, mapping, names[0], date_column, 1))
    if all(map(str.isdigit, workbook.get_texts(mapping.sample_cells(column)))):
        return False
    is_certificate = mapping.table.transposed_at is not None
    is_one_day = len(set(workbook.get_texts(mapping.sample_cells(date_column)))) == 1
    return recurs or is_name + is_certificate + is_one_day >= 2


def _is_logged(workbook: Workbook, mapping: ColumnMapping) -> bool:
    """Whether each row has a time of its own, and comes from an instrument or is one of many in a day."""
    columns = [mapping.roles[role][0] for role in (ColumnRole.DATE, ColumnRole.TIME) if role in mapping.roles]
    rows = mapping.table.rows[:SAMPLE_SIZE]
    stamps = [" ".join(workbook.get_texts(mapping.table.grid[row, columns])) for row in rows]
    if not all(":" in stamp or (len(stamp) == 10 and stamp.isdigit()) for stamp in stamps[1:-1] or stamps):
        return False
    if len(set(stamps)) < 0.9 * len(stamps):
        return False
    days = {stamp[: find_time_start(stamp)] for stamp in stamps}
    instrument = any(map(is_about_instrument, mapping.table.labels))
    return (
        instrument
        or not mapping.has_role(ColumnRole.STATION, ColumnRole.NAME)
        or len(stamps) >= 20 * len(days)
    )


def find_fill_down_rows(workbook: Workbook, mapping: ColumnMapping) -> None:
    """A station or a date that is written once, above empty cells, belongs to their rows too.

    Such a row must have a cell of its own, such as a depth, which a note or a total lacks.
    """
    roles, rows = mapping.roles, mapping.table.rows
    for repeated, evidence_roles in (
        (
            (ColumnRole.DATE, ColumnRole.TIME),
            (ColumnRole.PARAMETER, ColumnRole.DEPTH, ColumnRole.STATION, ColumnRole.NAME),
        ),
        ((ColumnRole.STATION, ColumnRole.NAME), (ColumnRole.DATE, ColumnRole.PARAMETER)),
    ):
        columns = [roles[role][0] for role in repeated if role in roles]
        evidence_column = next((roles[role][0] for role in evidence_roles if role in roles), None)
        if not columns or evidence_column is None or mapping.table.transposed_at is not None:
            continue
        is_filled = mapping.get_cells(columns[0]) > 0
        if not is_filled[:1].any() or 0.7 * is_filled[:-1].sum() >= (is_filled[:-1] & ~is_filled[1:]).sum():
            continue
        cells = mapping.get_cells(evidence_column)
        empty = ~is_filled & (cells > 0) & (workbook.map_cells(cells, is_summary) == 0)
        above = rows[np.maximum.accumulate(np.where(is_filled, np.arange(len(rows)), 0))]
        for column in columns if empty.any() else ():
            mapping.fill_down_rows[column] = np.where(empty & (mapping.get_cells(column) == 0), above, rows)
