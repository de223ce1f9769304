"""Rolling-origin backtests: past forecasts, each from a fit that saw nothing after its origin."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol, runtime_checkable

import numpy as np

from forecasting.engine.base import (
    Fitted,
    Message,
    Model,
    Prediction,
    Progress,
    ProgressEvent,
    Refused,
    ignore_progress,
    scale_progress,
)
from forecasting.engine.models.lagged.fit import LaggedFit
from forecasting.engine.models.lagged.layout import Layout, describe_reductions
from forecasting.engine.models.last_day import LastDayBaseline
from forecasting.engine.models.seasonal_average import SeasonalAverageFit
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency, Ints
from forecasting.engine.results import Backtest

MAX_ORIGINS = 40
MIN_HISTORY = 8
# How many of a station's latest values are forecast: eight years of samples, two of days or one of hours.
TESTED_VALUES = {Frequency.QUARTERLY: 32, Frequency.MONTHLY: 96, Frequency.DAILY: 730, Frequency.HOURLY: 8760}
REFIT_GROWTH = 1.25  # a model is fitted again whenever the record has grown by this factor
# A network of sensors has so many values that its coefficients hardly move, and each fit costs the most.
SENSOR_REFIT_GROWTH = 1.6


@runtime_checkable
class SupportsRefit(Protocol):
    """A fit that can give the fit of an earlier date for less than the cost of starting afresh."""

    def refit_until(self, panel: Panel, until: int, progress: Progress) -> Fitted:
        """The fit to `panel` up to the period `until`."""


def build_baseline(frequency: Frequency, horizon: int) -> LastDayBaseline | SeasonalAverageFit:
    """The forecast that a model has to beat at `frequency`."""
    return LastDayBaseline(horizon) if frequency is Frequency.HOURLY else SeasonalAverageFit(horizon)


def run_backtest(
    model: Model,
    panel: Panel,
    horizon: int,
    *,
    columns: Sequence[int] | None = None,
    fitted: Fitted | None = None,
    trained_until: int = 0,
    latest: Fitted | None = None,
    progress: Progress = ignore_progress,
) -> list[Backtest]:
    """One backtest for each of `columns` (default: all). A model that does not pool takes one station.

    The model is fitted afresh at past dates, and each origin uses the latest fit before it. `latest`,
    its fit to the whole panel, may save work, and a note says where past fits were smaller.
    With `fitted`, that fit alone is used, on origins from
    `trained_until` on. Origins from which the model cannot forecast are left out.
    """
    columns = range(len(panel.stations)) if columns is None else columns
    earliest = panel.start if fitted is None else trained_until
    by_station = [select_origins(panel, column, earliest) for column in columns]
    origins = np.concatenate(by_station)
    case_columns = np.repeat(columns, [len(station_origins) for station_origins in by_station])

    growth = SENSOR_REFIT_GROWTH if panel.frequency.is_continuous and model.pooled else REFIT_GROWTH
    fit_dates = (
        _compute_fit_dates(panel, origins, growth) if fitted is None else np.full_like(origins, trained_until)
    )
    predictions, dates = Prediction.from_nan(len(origins), horizon), np.unique(fit_dates).tolist()
    layouts: dict[int, Layout] = {}  # by fit date, for lagged models
    for index, date in enumerate(dates):
        date_progress = scale_progress(
            progress, index / len(dates), (index + 1) / len(dates), stage="backtesting"
        )
        date_progress(ProgressEvent("backtesting", 0))
        cases = fit_dates == date
        with suppress(Refused):
            if isinstance(latest, SupportsRefit):
                fit = latest.refit_until(panel, date, date_progress)
            else:
                fit = fitted or model.fit(panel.truncate_after(date), horizon, date_progress)
            if isinstance(fit, LaggedFit):
                layouts[date] = fit.layout
            prediction = fit.predict(panel, case_columns[cases], origins[cases])
            predictions.mean[cases], predictions.quantiles[cases] = prediction.mean, prediction.quantiles

    baseline = build_baseline(panel.frequency, horizon).predict(panel, case_columns, origins)
    usable = predictions.complete & baseline.complete
    results = []
    for column in columns:
        indices = np.flatnonzero(usable & (case_columns == column))
        observed = panel.get_following_values(case_columns[indices], origins[indices], horizon)
        notes: tuple[Message, ...] = ()
        if isinstance(latest, LaggedFit):
            notes = describe_reductions(
                latest.layout, [layouts[date] for date in fit_dates[indices].tolist()]
            )
        results.append(Backtest(origins[indices], observed, predictions[indices], baseline[indices], notes))
    return results


def select_origins(panel: Panel, column: int, earliest: int) -> Ints:
    """Up to `MAX_ORIGINS` periods from `earliest` on, each followed by a value of station `column`.

    They are spread evenly over the later two thirds of its record.
    """
    periods = panel.get_observed_periods(column)
    candidates = periods[max(MIN_HISTORY, len(periods) // 3) :][-TESTED_VALUES[panel.frequency] :] - 1
    candidates = candidates[candidates >= earliest]
    positions = np.linspace(0, len(candidates) - 1, min(len(candidates), MAX_ORIGINS))
    return candidates[positions.round().astype(int)]


def _compute_fit_dates(panel: Panel, origins: Ints, growth: float) -> Ints:
    """The date of each origin's fit, which depends neither on later values nor on who else is tested."""
    counts = np.isfinite(panel.y).sum(axis=1).cumsum()
    growths = np.floor(np.log(np.maximum(counts / MIN_HISTORY, 1e-9)) / np.log(growth))
    return panel.start + np.searchsorted(growths, growths[origins - panel.start])
