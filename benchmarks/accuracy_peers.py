"""The peers of the accuracy benchmark. Each imports its library only when it is asked for."""

from collections.abc import Callable
from functools import partial

import numpy as np

from forecasting.engine.base import QUANTILE_LEVELS, Prediction
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Frequency, Ints

# From a panel that ends at the origin, the columns to forecast and the horizon.
type Forecaster = Callable[[Panel, Ints, int], Prediction]

CLASSICAL_HISTORY = {
    Frequency.QUARTERLY: 80,
    Frequency.MONTHLY: 240,
    Frequency.DAILY: 365,
    Frequency.HOURLY: 720,
}


def load_chronos() -> Forecaster:
    """Amazon's pretrained Chronos-2, given temperature and allowed to learn across stations."""
    import torch
    from chronos import Chronos2Pipeline

    torch.set_num_threads(1)
    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")

    def forecast_panel(panel: Panel, columns: Ints, horizon: int) -> Prediction:
        inputs = []
        for column in columns:
            first = panel.get_observed_periods(column)[0] - panel.start
            series = {
                code: values[first:, column].astype(np.float32) for code, values in panel.values.items()
            }
            target = series.pop(panel.target)
            inputs.append({"target": target, "past_covariates": {"T": series["T"]} if "T" in series else {}})
        quantiles, means = pipeline.predict_quantiles(
            inputs, horizon, QUANTILE_LEVELS.tolist(), cross_learning=True
        )
        return Prediction(torch.cat(means).double().numpy(), torch.cat(quantiles).double().numpy())

    return forecast_panel


def load_classical(name: str) -> Forecaster:
    """A model of statsforecast, on each station's recent record with its gaps interpolated."""
    from statsforecast import models

    def forecast_panel(panel: Panel, columns: Ints, horizon: int) -> Prediction:
        predictions = Prediction.from_nan(len(columns), horizon)
        frequency = panel.frequency
        season = frequency.steps_per_day if frequency.is_continuous else int(frequency.per_year)
        for case, column in enumerate(columns):
            y = _interpolate_gaps(panel, column)[-CLASSICAL_HISTORY[panel.frequency] :]
            result = getattr(models, name)(season_length=season).forecast(y, horizon, level=[50, 80, 90])
            predictions.mean[case] = result["mean"]
            names = ("lo-90", "lo-80", "lo-50", "mean", "hi-50", "hi-80", "hi-90")
            predictions.quantiles[case] = np.column_stack([result[name] for name in names])
        return predictions

    return forecast_panel


def _interpolate_gaps(panel: Panel, column: int) -> Floats:
    observed_periods = panel.get_observed_periods(column)
    return np.interp(
        np.arange(observed_periods[0], panel.end + 1),
        observed_periods,
        panel.y[observed_periods - panel.start, column],
    )


PEERS: dict[str, Callable[[], Forecaster]] = {
    "Chronos-2": load_chronos,
    "AutoETS": partial(load_classical, "AutoETS"),
    "AutoARIMA": partial(load_classical, "AutoARIMA"),
}
