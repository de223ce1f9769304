"""Dates and times whose parts stand in several columns."""

import re
from collections.abc import Callable, Collection
from datetime import date, timedelta

import numpy as np

from measurements.parsing.columns.mapping import ColumnMapping
from measurements.parsing.io.workbook import Codes, Workbook
from measurements.parsing.roles import ColumnRole

_PART_COMBINATIONS = (  # what may follow a year, finest first
    (ColumnRole.MONTH, ColumnRole.DAY),
    (ColumnRole.DAY_OF_YEAR,),
    (ColumnRole.MONTH,),
    (ColumnRole.QUARTER,),
)


def get_date_parts(roles: Collection[ColumnRole]) -> tuple[ColumnRole, ...]:
    """The columns that, with that of years, make a date."""
    return next(
        (combination for combination in _PART_COMBINATIONS if {ColumnRole.YEAR, *combination} <= set(roles)),
        (),
    )


def compose_dates(workbook: Workbook, mapping: ColumnMapping, month: int = 0) -> Codes:
    """In a yearbook, `month` heads the column of values, and the year may stand above the table."""
    parts = get_date_parts([*mapping.roles, ColumnRole.YEAR, ColumnRole.MONTH] if month else mapping.roles)
    constant_parts = {
        ColumnRole.YEAR: mapping.table.metadata.get(ColumnRole.YEAR, ""),
        ColumnRole.MONTH: str(month),
    }
    columns = [
        mapping.get_cells(mapping.roles[role][0])
        if role in mapping.roles
        else np.full(len(mapping.table.rows), workbook.add_text(constant_parts[role]), np.int32)
        for role in (ColumnRole.YEAR, *parts)
    ]
    return _join_columns(workbook, columns, lambda year, *rest: _format_date(parts[0], year, rest))


def compose_times(workbook: Workbook, mapping: ColumnMapping) -> Codes:
    def format_time(hour: str, minute: str) -> str:
        return f"{hour}:{minute:0>2}" if hour.isdecimal() and len(hour) <= 2 else hour

    return _join_columns(
        workbook,
        [mapping.get_cells(mapping.roles[role][0]) for role in (ColumnRole.TIME, ColumnRole.MINUTE)],
        format_time,
    )


def _join_columns(workbook: Workbook, columns: list[Codes], format_parts: Callable[..., str]) -> Codes:
    return workbook.join_cells(columns, lambda *texts: format_parts(*(t.removesuffix(".0") for t in texts)))


def _format_date(kind: ColumnRole, year: str, rest: tuple[str, ...]) -> str:
    """What makes no date is spelt with brackets, so that the year 2010/11 does not pass for November."""
    if kind == ColumnRole.MONTH and year.isdecimal():
        return "-".join([year, *rest])
    if re.fullmatch(r"[12][0-9]{3}", year):
        if kind == ColumnRole.QUARTER and (quarter := re.fullmatch(r"\D*([1-4])\D*", rest[0])):
            return f"{year}-Q{quarter[1]}"
        if kind == ColumnRole.DAY_OF_YEAR and re.fullmatch(r"[0-9]{1,3}", rest[0]):
            day = date(int(year), 1, 1) + timedelta(int(rest[0]) - 1)
            if day.year == int(year):
                return day.isoformat()
    return f"{year} ({'-'.join(rest)})"
