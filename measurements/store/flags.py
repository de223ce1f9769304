"""Flags. A row has at most one: a reason in `flag`, with `flag_code` and `flag_source`.

A file's or a user's flag is part of a row's content, and changes only with a new row. The range check
and the QC tests set and clear their own flags in place, and never replace a file's or a user's.
`quality_control` runs the tests.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from measurements.models import IMPOSSIBLE, FlagSource, Measurement, Parameter
from measurements.store.columns import Columns, Table

type Ranges = Mapping[int, tuple[float, float]]  # the possible values, by parameter id

FLAG_COLUMNS = ["flag", "flag_code", "flag_source"]
CHECK_SOURCES = [FlagSource.RANGE.value, FlagSource.QC.value]
DEFAULT_CODES = {"file": "suspect", "user": "manual", "range": IMPOSSIBLE, "qc": "suspect"}


def get_stated_flags(rows: Table) -> NDArray[np.object_]:
    """Each row's flag if a file or a user set it, else an empty string."""
    flags = np.array(rows["flag"], object)
    indices = np.flatnonzero(flags != "")
    flags[indices[np.isin(np.asarray(rows["flag_source"])[indices], CHECK_SOURCES)]] = ""
    return flags


def complete_flags(frame: pd.DataFrame, ranges: Ranges, source: FlagSource) -> pd.DataFrame:
    columns = compute_flag_columns(frame, ranges, source)
    return frame.assign(**{name: pd.Series(column, frame.index, object) for name, column in columns.items()})


def compute_flag_columns(rows: Table, ranges: Ranges, source: FlagSource) -> Columns:
    """Give each flag a code and, by default, `source`. Flag the values outside `ranges`."""
    flags, codes, sources = (np.array(rows[name], object) for name in FLAG_COLUMNS)
    for index in np.flatnonzero(flags != "").tolist():
        if sources[index] not in DEFAULT_CODES:
            sources[index] = (FlagSource.RANGE if flags[index] == IMPOSSIBLE else source).value
        codes[index] = codes[index] or DEFAULT_CODES[sources[index]]
    parameter_indices, parameters = pd.factorize(np.asarray(rows["parameter"]))
    bounds = np.array([ranges.get(pk, (-np.inf, np.inf)) for pk in parameters.tolist()]).reshape(-1, 2)
    lowest, highest = bounds[parameter_indices].T
    values = np.asarray(rows["value"])
    indices = np.flatnonzero((values < lowest) | (values > highest))
    indices = indices[(flags[indices] == "") | (sources[indices] == FlagSource.QC.value)]
    flags[indices], codes[indices], sources[indices] = IMPOSSIBLE, IMPOSSIBLE, FlagSource.RANGE.value
    return dict(zip(FLAG_COLUMNS, (flags, codes, sources), strict=True))


def clear_check_flags(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the flags of the range check and the QC tests, which do not apply to a changed value."""
    is_checked = frame["flag_source"].isin(CHECK_SOURCES)
    return frame.assign(**{name: frame[name].where(~is_checked, "") for name in FLAG_COLUMNS})


def check_range(values: QuerySet[Measurement], parameter: Parameter) -> None:
    """Update the range check's flags among `values`. Rebuild the series afterwards.

    It also flags a value whose flag a user cleared, and replaces a QC test's flag, so that an impossible
    value stays flagged when that test clears its own.
    """
    lowest, highest = parameter.possible_range
    outside = Q(value__lt=lowest) | Q(value__gt=highest)
    values.filter(~outside, flag_source=FlagSource.RANGE).update(flag="", flag_code="", flag_source="")
    values.filter(outside, Q(flag="") | Q(flag_source=FlagSource.QC)).update(
        flag=IMPOSSIBLE, flag_code=IMPOSSIBLE, flag_source=FlagSource.RANGE
    )
