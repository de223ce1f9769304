import numpy as np
import pytest

from benchmarks.accuracy_ablation import PARTS, remove_part
from forecasting.engine.evaluation import metrics
from forecasting.engine.models.auto import Auto
from forecasting.engine.models.seasonal_average import SeasonalAverage
from forecasting.engine.periods import Frequency
from tests.support.panels import (
    fit_and_forecast,
    make_panel,
    make_river_series,
    make_sampled_panel,
    with_gaps,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def forecast_unseen_periods(model, panel, periods, horizon=1):
    """What was observed and forecast at every station in the last periods, which the fit never saw."""
    origins, columns = (
        a.ravel() for a in np.meshgrid(panel.periods[-periods - 1 : -1], range(len(panel.stations)))
    )
    prediction = model.fit(panel.truncate_after(origins[0]), horizon).predict(panel, columns, origins)
    return panel.get_following_values(columns, origins, horizon), prediction


def compute_error(model, panel, periods):
    observed, prediction = forecast_unseen_periods(model, panel, periods)
    return metrics.compute_rmse(observed, prediction.mean)


def compute_error_without(part, panel, periods):
    with remove_part(part):
        return compute_error(Auto(), panel, periods)


@pytest.mark.parametrize("stations", [1, 20])
def test_auto_with_persistent_anomalies_beats_seasonal_average(stations):
    panel = make_panel(with_gaps(make_river_series(300, stations)))
    assert compute_error(Auto(), panel, 100) < 0.85 * compute_error(SeasonalAverage(), panel, 100)


def test_auto_on_daily_ar1_series_is_near_optimal_at_lead_one():
    panel = make_panel(make_river_series(1800, 2, 365.25, persistence=0.97, noise=0), Frequency.DAILY)
    assert compute_error(Auto(), panel, 400) < 1.08 * np.sqrt(1 - 0.97**2)


@pytest.mark.parametrize(("frequency", "periods"), [("quarterly", 80), ("monthly", 200), ("daily", 1500)])
def test_auto_80_percent_interval_covers_about_80_percent(frequency, periods):
    frequency = Frequency(frequency)
    panel = make_panel(make_river_series(periods, 20, frequency.per_year), frequency)
    observed, prediction = forecast_unseen_periods(Auto(), panel, periods // 4, horizon=4)
    assert 0.76 < metrics.compute_coverage(observed, prediction.quantiles) < 0.86


def test_auto_in_more_variable_season_has_wider_intervals():
    y = (
        9
        + np.random.default_rng(0).normal(size=(240, 10))
        * np.where(np.arange(240) % 12 < 6, 0.3, 1.5)[:, None]
    )
    widths = np.ptp(fit_and_forecast(Auto(), make_panel(y)).quantiles, axis=-1).mean(axis=0)
    assert widths[8] > 2.5 * widths[2]


def test_auto_with_trend_tracks_the_level():
    y = make_river_series(240, 3, persistence=0) + np.linspace(-6, 2, 240)[:, None]
    assert fit_and_forecast(Auto(), make_panel(y)).mean.mean() == pytest.approx(11.2, abs=0.6)


def test_auto_with_leading_input_has_smaller_error():
    warmth = make_river_series(1502, 3, 365.25, persistence=0.9, noise=0, seed=1)
    oxygen = 20 - warmth[:-2] + np.random.default_rng(0).normal(0, 0.1, (1500, 3))
    panel = make_panel(oxygen, Frequency.DAILY, T=warmth[2:])
    assert compute_error(Auto(), panel, 300) < 0.8 * compute_error(
        Auto(), make_panel(oxygen, Frequency.DAILY), 300
    )


def test_auto_with_noise_input_keeps_its_error():
    panel = make_panel(make_river_series(240, 5), T=np.random.default_rng(5).normal(size=(240, 5)))
    assert compute_error(Auto(), panel, 60) < 1.01 * compute_error_without("inputs", panel, 60)


@pytest.mark.parametrize("row", [1, 60, 110])
def test_auto_with_one_outlier_keeps_all_forecasts(row):
    y = make_river_series(120, 4)
    clean = fit_and_forecast(Auto(), make_panel(y, bounds=(0, np.inf)))
    y[row, 0] *= 100
    slipped = fit_and_forecast(Auto(), make_panel(y, bounds=(0, np.inf)))
    assert slipped.quantiles[0] == pytest.approx(clean.quantiles[0], abs=1.5)
    assert slipped.quantiles[1:] == pytest.approx(clean.quantiles[1:], abs=0.5)


@pytest.mark.parametrize("factor", [1e-4, 1e4])
def test_auto_with_scaled_unit_scales_its_forecast(factor):
    y = make_river_series(120, 3)
    plain, scaled = (fit_and_forecast(Auto(), make_panel(y * f, bounds=(0, np.inf))) for f in (1, factor))
    assert scaled.quantiles / factor == pytest.approx(plain.quantiles, abs=0.01)


def test_auto_on_skewed_parameter_has_long_upper_tail():
    panel = make_panel(np.exp(make_river_series(240, 10) / 1.5 - 5), target="BOD5", bounds=(0, np.inf))
    observed, prediction = forecast_unseen_periods(Auto(), panel, 60, horizon=3)
    low, median, high = prediction.quantiles[..., [0, 3, 6]].mean(axis=(0, 1))
    assert high - median > 2 * (median - low)
    assert prediction.mean.mean() == pytest.approx(np.nanmean(observed), rel=0.15)
    assert prediction.mean.mean() > median
    assert 0.75 < metrics.compute_coverage(observed, prediction.quantiles) < 0.87


def test_auto_in_unsampled_season_stays_near_observed_range():
    y = make_river_series(180, 3)
    y[np.arange(180) % 12 < 6] = np.nan
    prediction = fit_and_forecast(Auto(), make_panel(y))
    assert prediction.mean.min() > np.nanmin(y) - 2
    assert prediction.mean.max() < np.nanmax(y) + 2


def test_auto_with_constant_stations_keeps_other_intervals():
    y = make_river_series(120, 8)
    varied = fit_and_forecast(Auto(), make_panel(y[:, :2]))
    y[:, 2:] = 0.5
    mixed = fit_and_forecast(Auto(), make_panel(y))
    assert mixed.quantiles[2:] == pytest.approx(0.5, abs=0.02)
    assert mixed.quantiles[:2] == pytest.approx(varied.quantiles, abs=0.4)


def test_auto_on_quarterly_panel_uses_monthly_values():
    """The last month has dropped; the quarter's mean alone would not show by how much."""
    y = make_river_series(240, 10, persistence=0.9, noise=0.1)
    swapped = y.copy()
    y[-3:] += np.array([[1.5], [0], [-1.5]])
    swapped[-3:] -= np.array([[1.5], [0], [-1.5]])
    panels = [make_sampled_panel({"DO": values}, Frequency.QUARTERLY, 30.4375) for values in (y, swapped)]
    falling, rising = (fit_and_forecast(Auto(), panel).mean[:, 0].mean() for panel in panels)
    assert panels[0].y == pytest.approx(panels[1].y)
    assert falling < rising - 0.5


def test_auto_hidden_layer_is_trained_and_affects_forecast():
    panel = make_panel(make_river_series(200, 10))
    training = Auto().fit(panel, 12).summarize_fit(panel, 0)
    assert training.errors["training"][-1] < training.errors["training"][0]
    assert not np.allclose(
        fit_and_forecast(Auto(), panel).mean, fit_and_forecast(Auto(activation="sine"), panel).mean, atol=1e-5
    )


@pytest.mark.parametrize("part", PARTS)
def test_remove_part_changes_the_forecast(part):
    panels = [
        make_panel(
            np.exp(make_river_series(n, 3, per_year) / 2),
            frequency,
            "COD",
            (0, np.inf),
            T=make_river_series(n, 3, per_year, seed=1),
        )
        for frequency, n, per_year in ((Frequency.MONTHLY, 100, 12), (Frequency.DAILY, 400, 365))
    ]
    complete = [fit_and_forecast(Auto(), panel).quantiles for panel in panels]
    with remove_part(part):
        ablated = [fit_and_forecast(Auto(), panel).quantiles for panel in panels]
    assert not all(map(np.allclose, complete, ablated, strict=True))
