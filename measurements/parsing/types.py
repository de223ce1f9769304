"""What parsing is given, and what it hands to storage.

Parsing speaks in kinds and details; `measurements.importing.messages` has the words for each kind.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING, Any

from measurements.parsing.spool import Spool
lazy from measurements.parsing.frames import concatenate_frames

if TYPE_CHECKING:  # a dataclass would set off a lazy import
    import pandas as pd

    from measurements.parsing.issues import ParseIssue


class TimeKind(IntEnum):
    """What a source said about the time of a sample."""

    DATE = 0  # a date alone
    LOCAL = 1  # a time of day, taken to be in the station's zone
    ZONED = 2  # a time of day with its offset from UTC


class CodeAnswer(StrEnum):
    """What a user can say that a code in a qualifier, medium or similar column means."""

    CLEAN = "clean"
    FLAG = "flag"
    NON_DETECT = "non-detect"
    ABOVE = "above"
    LEAVE_OUT = "leave-out"


ANY_CODE = "*"  # in a key of `Choices.codes`: every unknown code of the column
# The categorical columns of `Reading.values` beside `qualifier`. "" stands for none.
TEXT_COLUMNS = (
    *("flag", "flag_code", "flag_source", "layer"),
    *("raw_qualifier", "method", "laboratory", "sample", "comment"),
)


def make_code_key(label: str, code: str) -> str:
    """Return the key of `Choices.codes` for `code` in the column headed `label`."""
    return f"{label}:{code}"


@dataclass(frozen=True)
class ParameterSpec:
    code: str
    name: str
    unit: str
    name_tr: str = ""
    lowest: float | None = None  # values outside these two are impossible
    highest: float | None = None


@dataclass(frozen=True)
class StationSpec:
    code: str
    name: str = ""
    latitude: float | None = None
    longitude: float | None = None
    elevation: float | None = None
    water_body_type: str = ""
    water_body: str = ""
    order: float | None = None
    basin: str = ""
    timezone: str = ""
    standard: str = ""


@dataclass(frozen=True)
class ImportOptions:
    """What a user settles when a file does not."""

    station: str = ""
    station_from: str = ""  # "sheet" or "file": its name is the station's code
    date_order: str = ""  # "dmy", "mdy" or "ymd"
    decimal: str = ""  # "point" or "comma"
    columns: Mapping[str, str] = field(default_factory=dict)  # label -> a role, or "DO (mg/L)"
    stations: Mapping[str, str] = field(default_factory=dict)  # the file's code -> ours
    codes: Mapping[str, str] = field(default_factory=dict)  # "COLUMN:CODE" -> a `CodeAnswer`
    include_other_media: bool = False  # groundwater, effluent, sediment and so on
    include_controls: bool = False  # blanks, spikes and marked duplicates


@dataclass(frozen=True)
class Message:
    kind: str
    details: Mapping[str, Any] = field(default_factory=dict)


class UnreadableFileError(Exception):
    """No table can be had from a file, whatever is chosen."""

    def __init__(self, kind: str, **details: Any) -> None:
        super().__init__(kind, details)
        self.remark = Message(kind, details)


@dataclass(frozen=True)
class ColumnInterpretation:
    """How a column, or a parameter named in the rows of a long table, was read."""

    label: str  # the key for `Choices.columns`
    role: str  # "" for a parameter
    parameter: str = ""
    unit: str = ""  # that of the file's values
    count: int = 0
    examples: tuple[str, ...] = ()
    in_rows: bool = False
    exclusion: str = ""  # the kind of problem for which its `count` results are left out


@dataclass
class ParseResult:
    """All that was found in a set of files.

    Each of `parts` has the columns station and parameter (positions in the two lists), time (seconds since
    1970: UTC where the clock is ZONED, else as written), clock, depth, value, qualifier and
    `TEXT_COLUMNS`.
    """

    parts: Spool[pd.DataFrame] = field(default_factory=Spool)
    stations: list[StationSpec] = field(default_factory=list)
    parameters: list[ParameterSpec] = field(default_factory=list)
    columns: list[ColumnInterpretation] = field(default_factory=list)
    headers: set[str] = field(default_factory=set)  # tells one laboratory's files from another's
    named: set[str] = field(default_factory=set)  # the stations that one file names itself
    problems: list[ParseIssue] = field(default_factory=list)  # what was left out
    notes: list[Message] = field(default_factory=list)  # what was assumed
    doubts: list[Message] = field(default_factory=list)  # what must be settled before anything is stored

    @property
    def values(self) -> pd.DataFrame:
        """All of `parts` in one frame, which takes memory in proportion."""
        return concatenate_frames(list(self.parts))

    @values.setter
    def values(self, frame: pd.DataFrame) -> None:
        self.parts = Spool()
        self.parts.append(frame, len(frame))
