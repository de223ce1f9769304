"""What a file format can declare. Every part is optional."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from measurements.parsing.io.workbook import Sheet, Workbook
from measurements.parsing.reference.codes import CodeLookup
from measurements.parsing.roles import ColumnRole


@dataclass
class Legend:
    """What one file says, outside its table, about the labels and stations in it."""

    labels: dict[str, str] = field(default_factory=dict)  # label -> a parameter's label, or "ignore"
    descriptions: dict[str, str] = field(default_factory=dict)  # for `FileFormat.expand_label`
    station_names: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CodedColumn:
    """A column with a code list of its own. A code that `lookup` lacks is looked up in the generic lists."""

    role: ColumnRole
    headers: str  # separated by bars
    lookup: CodeLookup
    pattern: str = ""  # a regular expression for the headers of companion columns


@dataclass(frozen=True)
class FileFormat:
    """The hooks are called for every file, so each checks that the file is of its format."""

    headers: Mapping[ColumnRole, str] = field(default_factory=dict)  # separated by bars, preferred first
    implied_units: Mapping[str, str] = field(default_factory=dict)  # header of a depth or elevation -> unit
    coded_columns: Sequence[CodedColumn] = ()
    # Returns the sheet to read in place of the given one, or raises `Unreadable`.
    prepare_sheet: Callable[[Workbook, Sheet], Sheet] | None = None
    # Fills in the legend from the lines that hold a single cell, and from the cells of the first rows.
    read_legend: Callable[[Legend, list[str], set[str]], None] | None = None
    # Returns a parameter's label for a coded one, or "".
    expand_label: Callable[[str, Legend], str] | None = None
