"""The networks, origins and scoring rule of the accuracy benchmark."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from forecasting.engine.base import Prediction
from forecasting.engine.evaluation import metrics
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Frequency, Ints
from measurements.parsing.reference.catalogue import CATALOGUE

# A station is scored from an origin when it has this many values, one of them among the last periods.
MIN_HISTORY = {Frequency.QUARTERLY: 24, Frequency.MONTHLY: 60, Frequency.DAILY: 700}
RECENT = {Frequency.QUARTERLY: 4, Frequency.MONTHLY: 12, Frequency.DAILY: 2, Frequency.HOURLY: 2}
# Chosen origins: how many, and how far apart, so that they fall in every season.
SPACING = {Frequency.QUARTERLY: (6, 5), Frequency.MONTHLY: (6, 15), Frequency.DAILY: (12, 61)}


@dataclass(frozen=True)
class Task:
    """What is to be forecast in one network at one frequency: a case is a column and an origin."""

    name: str  # the frequency, or one of SENSOR_TASKS
    network: str
    panel: Panel
    columns: Ints
    origins: Ints
    observed: Floats  # cases by leads

    @classmethod
    def from_origins(
        cls, name: str, network: str, panel: Panel, origins: list[int], min_history: int
    ) -> Task:
        frequency, horizon = panel.frequency, panel.frequency.default_horizon
        cases = []
        for origin in origins:
            has_value = np.isfinite(panel.truncate_after(origin).y)
            active = has_value[-RECENT[frequency] :].any(axis=0) & (has_value.sum(axis=0) >= min_history)
            cases += [(column, origin) for column in np.flatnonzero(active)]
        columns, case_origins = np.array(cases, dtype=int).reshape(-1, 2).T
        observed = panel.get_following_values(columns, case_origins, horizon)
        scored = np.isfinite(observed).any(axis=1)
        return cls(name, network, panel, columns[scored], case_origins[scored], observed[scored])

    def compute_errors(self, predictions: Prediction) -> Floats:
        """Stations by RMSE, pinball loss and coverage of the 80 % interval."""
        if not np.isfinite(predictions.mean[np.isfinite(self.observed)]).all():
            raise SystemExit(f"{self.network}: some cases have no forecast")
        rows = []
        for column in np.unique(self.columns):
            observed, subset = self.observed[self.columns == column], predictions[self.columns == column]
            rows.append(
                (
                    metrics.compute_rmse(observed, subset.mean),
                    metrics.compute_pinball_loss(observed, subset.quantiles),
                    metrics.compute_coverage(observed, subset.quantiles),
                )
            )
        return np.array(rows)


def compute_relative_scores(errors: Floats, baseline: Floats) -> Floats:
    """RMSE and pinball loss over the baseline's, with the coverage, for all stations together."""
    varied = baseline[:, 0] > 1e-9  # a record of one repeated detection limit has no error to divide by
    return combine_scores(np.column_stack([errors[varied, :2] / baseline[varied, :2], errors[varied, 2]]))


def combine_scores(rows: Floats) -> Floats:
    """The geometric means of the two ratios, and the mean coverage."""
    return np.append(np.exp(np.log(rows[:, :2]).mean(axis=0)), rows[:, 2].mean())


def read_tasks(directory: Path, target: str, inputs: set[str]) -> list[Task]:
    """Return a task for each frequency in origins.json, or else for each that the record supports."""
    path = next(directory.glob("measurements.csv*"), None)
    if path is None:
        raise SystemExit(f"{directory} holds no measurements.csv or measurements.csv.gz.")
    daily = read_daily_means(path, {target, *inputs})
    if target not in daily:
        return []
    origins_path = directory / "origins.json"
    listed_origins = json.loads(origins_path.read_text()) if origins_path.exists() else None
    lowest, highest = _get_possible_range(target)
    if min(means.min() for _, means in daily[target].values()) > -1:  # a sensor's drift, not a real sign
        lowest = max(lowest, 0)
    tasks = []
    for frequency in SPACING:
        if listed_origins and frequency not in listed_origins:
            continue
        panel = Panel.from_daily(daily, target, frequency, (lowest, highest))
        count, step = SPACING[frequency]
        spaced_origins = panel.end - frequency.default_horizon - step * np.arange(count)[::-1]
        origins = frequency.get_period(listed_origins[frequency]) if listed_origins else spaced_origins
        tasks.append(
            Task.from_origins(
                frequency.value, directory.name, panel, origins.tolist(), MIN_HISTORY[frequency]
            )
        )
    return [task for task in tasks if len(task.columns)]


def read_daily_means(path: Path, codes: set[str]) -> dict[str, dict[str, tuple[np.ndarray, Floats]]]:
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    daily = {}
    for code in sorted(codes & set(rows.parameter)):
        subset = rows[rows.parameter == code]
        values = subset.value.astype(float) * np.where(subset.qualifier == "<", 0.5, 1)
        means = (
            values[values.between(*_get_possible_range(code))]
            .groupby([subset.station, subset.date.str[:10]])
            .mean()
        )
        daily[code] = {
            str(station): (
                series.index.get_level_values(1).to_numpy().astype("datetime64[D]"),
                series.to_numpy(),
            )
            for station, series in means.groupby(level=0)
        }
    return daily


def _get_possible_range(code: str) -> tuple[float, float]:
    spec = next((spec for spec in CATALOGUE if spec.code == code), None)
    return (spec.lowest, spec.highest) if spec else (-np.inf, np.inf)
