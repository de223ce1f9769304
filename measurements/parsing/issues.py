"""What was left out of a file, and where it stands."""

from dataclasses import dataclass, field

MAX_LISTED_CELLS = 100_000  # addresses for one kind of problem in one file


@dataclass
class ParseIssue:
    kind: str
    file: str
    count: int  # of values; 0 for a sheet or a file that holds none
    subject: str = ""  # the column, unit or sheet concerned
    cells: list[tuple[str, int, int, str]] = field(default_factory=list)  # sheet, row, column, text


def merge_issues(problems: list[ParseIssue]) -> list[ParseIssue]:
    """One problem for each kind and subject in a file."""
    problems_by_key: dict[tuple[str, str, str], ParseIssue] = {}
    for problem in problems:
        first = problems_by_key.setdefault((problem.kind, problem.file, problem.subject), problem)
        if first is not problem:
            first.count += problem.count
            first.cells += problem.cells
    return list(problems_by_key.values())


def format_address(sheet: str, row: int, column: int) -> str:
    """As a spreadsheet shows it, from positions that count from 0."""
    letters = ""
    column += 1
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{sheet}!{letters}{row + 1}" if sheet else f"{letters}{row + 1}"
