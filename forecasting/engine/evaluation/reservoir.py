"""The reservoir study of Hınıs, Sattari and Yürekli: a day's release from inflow and storage.

The inputs are read at delays 0 to k, so the results are estimates of the present day, not forecasts.
"""

from dataclasses import dataclass

import numpy as np

from forecasting.engine.base import Progress, Refused, ignore_progress, scale_progress
from forecasting.engine.models.lagged.design import Design, split_rows
from forecasting.engine.models.lagged.fuzzy import Anfis, Sugeno
from forecasting.engine.models.lagged.imputation import extract_observations
from forecasting.engine.models.lagged.layout import Layout
from forecasting.engine.models.lagged.regression import Regression
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Ints

LONGEST_DELAY = 7
MIN_DAYS = 200
VALIDATION, TEST = 0.2, 0.15


@dataclass(frozen=True)
class Estimate:
    model: str  # a family, or "persistence": the day before's release
    delay: int | None  # k
    rules: int | None
    values: Floats


@dataclass(frozen=True)
class Study:
    """Every estimate covers the same days: those with all the values that the longest delays need."""

    periods: Ints
    subset: Ints
    observed: Floats
    estimates: list[Estimate]


def run_reservoir_study(
    panel: Panel,
    inflow: str,
    storage: str,
    longest: int = LONGEST_DELAY,
    storage_at_day_end: bool = True,
    progress: Progress = ignore_progress,
) -> Study:
    """For a panel of one reservoir, whose target is the release.

    Storage at the end of a day is moved to the start of the next. Left in place it would give the
    day's release away, through the water balance.
    """
    values = extract_observations(panel, 0, (panel.target, inflow, storage), panel.end)
    if storage_at_day_end:
        values[:, 2] = np.append(np.nan, values[:-1, 2])
    rows = np.arange(max(longest, 1), len(values))
    lagged = values[rows[:, None] - np.arange(longest + 1), 1:].transpose(0, 2, 1)  # rows, inputs, delays
    is_complete = np.isfinite(lagged.sum(axis=(1, 2)) + values[rows, 0] + values[rows - 1, 0])
    rows, lagged = rows[is_complete], lagged[is_complete]
    if len(rows) < MIN_DAYS:
        raise Refused("too-few-whole-days", count=len(rows), least=MIN_DAYS)
    periods, y, subset = panel.start + rows, values[rows, 0], split_rows(len(rows), VALIDATION, TEST, None)

    bounds = panel.get_bounds(0, panel.end)
    estimates = [Estimate("persistence", None, None, values[rows - 1, 0])]
    for delay in range(longest + 1):
        layout = Layout(panel.target, (inflow, storage), tuple(range(delay + 1)), ())
        x = lagged[..., : delay + 1].reshape(len(rows), -1)
        design = Design(layout, panel.frequency, periods, x, y, subset)
        part = scale_progress(progress, delay / (longest + 1), (delay + 1) / (longest + 1), stage="training")
        for model in (Regression(), Sugeno(), Anfis()):
            regressor = model.train_regressor(design, part)
            rules = len(regressor.details.get("shares", ())) or None
            estimates.append(Estimate(model.name, delay, rules, np.clip(regressor.predict(x), *bounds)))
    return Study(periods, subset, y, estimates)
