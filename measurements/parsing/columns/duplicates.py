"""Several columns of a wide table that give one parameter.

At each station one column wins whole. The gaps of one sensor are never filled from another.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from measurements.parsing.columns.mapping import ColumnMapping, ValueColumn
from measurements.parsing.columns.resolver import USER_CHOICE_RANK, LabelContext, LabelResolver, Target
from measurements.parsing.io.workbook import Codes, Floats, Workbook
from measurements.parsing.roles import ColumnRole
from measurements.parsing.types import Message
from measurements.parsing.values.numbers import parse_numbers
from measurements.parsing.values.units import find_unit


@dataclass
class _Candidate:
    value_column: ValueColumn
    target: Target
    rank: tuple[int, bool, bool]  # the lowest wins
    unit: str


def rank_duplicate_columns(
    workbook: Workbook, mapping: ColumnMapping, station_cells: Codes, resolver: LabelResolver
) -> list[Message]:
    """Set `outranked` on the columns that lose. Return an ambiguity for each tie."""
    ambiguities = []
    for candidates in _group_candidates(workbook, mapping, resolver):
        stations = workbook.factorize_cells(station_cells)[1]
        candidates.sort(key=lambda candidate: candidate.rank)
        values = [_convert_column(workbook, mapping, candidate) for candidate in candidates]
        settled: set[int] = set()
        for (winner_index, winner), (index, loser) in combinations(enumerate(candidates), 2):
            has_winner, has_loser = ~np.isnan(values[winner_index]), ~np.isnan(values[index])
            overlap, is_shared = has_winner & has_loser, np.isin(stations, stations[has_winner])
            is_other_unit = (
                winner.rank[0] == loser.rank[0] and winner.unit != loser.unit and not overlap.any()
            )
            if loser.rank[0] == USER_CHOICE_RANK or is_other_unit or not (is_shared & has_loser).any():
                continue
            column = loser.value_column
            column.outranked = is_shared if column.outranked is None else column.outranked | is_shared
            is_copy = np.array_equal(values[winner_index][has_loser], values[index][has_loser])
            if winner.rank == loser.rank and not is_copy and not {winner_index, index} & settled:
                details = {"label": column.label, "other": winner.value_column.label, "file": workbook.name}
                ambiguities.append(
                    Message("duplicate_columns", details | {"parameter": loser.target.spec.code})
                )
            settled.add(index)
    return ambiguities


def _group_candidates(
    workbook: Workbook, mapping: ColumnMapping, resolver: LabelResolver
) -> list[list[_Candidate]]:
    groups: dict[tuple[str, str, float | None], list[_Candidate]] = defaultdict(list)
    for value_column in mapping.value_columns:
        unit = value_column.unit
        if (unit_column := value_column.find_companion(ColumnRole.UNIT)) is not None:
            unit = next(iter(mapping.get_examples(workbook, unit_column)), unit)
        description = resolver.resolve_label(value_column.label, LabelContext(unit))
        if value_column.label and isinstance(target := resolver.find_target(description), Target):
            parsed_unit = find_unit(description.unit)
            unit_name = parsed_unit.name if parsed_unit else ""
            is_converted = unit_name not in ("", target.spec.unit) or target.factor != 1
            # A stated unit and basis beat assumed ones, and the parameter's own unit beats a conversion.
            rank = (
                description.rank,
                not (description.unit and description.basis),
                is_converted or not unit_name,
            )
            candidate = _Candidate(value_column, target, rank, f"{unit_name} {description.basis}")
            groups[target.spec.code, description.layer, description.depth].append(candidate)
    return [candidates for candidates in groups.values() if len(candidates) > 1]


def _convert_column(workbook: Workbook, mapping: ColumnMapping, candidate: _Candidate) -> Floats:
    values = parse_numbers(workbook, mapping.get_cells(candidate.value_column.column)).value
    return (values + candidate.target.offset) * candidate.target.factor
