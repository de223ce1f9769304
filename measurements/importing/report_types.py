"""The JSON that `ImportBatch.report` stores for a file. The REST API serves these keys."""

from typing import Any, TypedDict


class UnknownCode(TypedDict):
    code: str
    count: int
    key: str  # in `ImportOptions.codes`


class Ambiguity(TypedDict):
    kind: str
    message: str
    choice: str  # the field of `ImportOptions` that settles it
    option: str  # the command's alternatives, separated by " | "
    label: str  # of the column concerned
    codes: list[UnknownCode]


class StationLabel(TypedDict):
    code: str
    name: str


class NewStation(StationLabel):
    similar: list[StationLabel]


class ValueRow(TypedDict):
    station: str
    date: str
    parameter: str
    depth: float | None
    value: str  # with its qualifier
    unit: str
    flag: str


class ChangedValueRow(ValueRow):
    before: str  # the stored replicates, separated by "; "
    stored_flag: str


class StationChange(TypedDict):
    station: str
    field: str
    label: str
    before: object
    after: object
    warning: str  # "swapped", "moved" or ""


class ProblemCell(TypedDict):
    address: str
    row: int  # from 1
    text: str


class Problem(TypedDict):
    kind: str
    message: str
    file: str
    subject: str
    values: int  # the number of values excluded
    listed: int  # the number of cells in the downloadable list
    cells: list[ProblemCell]


class ParameterSummary(TypedDict):
    code: str
    name: str
    unit: str
    count: int
    new: bool


class Plot(TypedDict):
    parameter: str  # code
    x: list[str]  # ISO 8601
    y: list[float]


class ImportReport(TypedDict, total=False):
    # Set by parsing
    counts: dict[str, int]
    columns: list[dict[str, Any]]  # the fields of the parser's column interpretation
    headers: list[str]
    named_stations: list[str]
    problems: list[Problem]
    doubts: list[Ambiguity]
    notes: list[str]
    warnings: list[str]
    reviewed: bool
    kind_detected: bool
    empty_reason: str
    # Set by the comparison with stored data
    new_stations: list[NewStation]
    # For measurements only
    repeats: int  # the id of a published batch with the same files and options
    first_day: str
    last_day: str
    stations: list[StationLabel]
    parameters: list[ParameterSummary]
    flagged: list[ValueRow]
    qc_counts: dict[str, int]  # the readings whose QC flag changes, by new code; an empty code is no flag
    plot: list[Plot]
    changes: list[ChangedValueRow]
    conflicts: list[ChangedValueRow]
    # For station lists only
    station_changes: list[StationChange]
    undo_warnings: list[str]
