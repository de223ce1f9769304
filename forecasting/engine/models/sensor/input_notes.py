"""Notes that say whether a forecast used an input's issue, and why not."""

import numpy as np

from forecasting.engine.base import Message
from forecasting.engine.inputs import MAX_ISSUE_AGE_DAYS
from forecasting.engine.models.sensor.future_inputs import (
    MIN_OBSERVED_DAYS,
    get_known_history,
    get_last_complete_days,
)
from forecasting.engine.models.sensor.series import SensorPanel


def describe_input(
    code: str, panel: SensorPanel, column: int, origin: int, horizon: int, is_supported: bool
) -> Message | None:
    """Return the note on the input `code`; None if it has neither a supported effect nor an issue."""
    if (series := panel.inputs[code].get(panel.stations[column])) is None:
        return None
    origins = np.array([origin])
    last_days, known_days = (
        get_last_complete_days(origins, panel.steps_per_day),
        panel.get_known_days(column, origins),
    )
    issue_day = series.get_latest_issue_day(int(known_days[0]))
    if issue_day is None:
        return Message("input-issue-missing", {"input": code}) if is_supported else None
    if not is_supported:
        is_observed = np.isfinite(get_known_history(series, panel)).sum() >= MIN_OBSERVED_DAYS
        return Message("input-not-helpful" if is_observed else "input-not-observed", {"input": code})
    values = {"input": code, "issued": str(np.datetime64(issue_day, "D"))}
    if known_days[0] - issue_day > MAX_ISSUE_AGE_DAYS:
        return Message("input-issue-stale", values)
    day_count = (origin + horizon) // panel.steps_per_day - int(last_days[0])
    future = series.select_future(last_days, known_days, day_count)
    if not future.is_issued.any():
        return Message("input-issue-missing", {"input": code})
    if (covered_count := int(np.isfinite(future.values).sum())) < day_count:
        return Message("input-issue-partial", {**values, "count": covered_count, "total": day_count})
    return Message("input-used", values)
