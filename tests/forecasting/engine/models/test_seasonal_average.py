import numpy as np
import pytest

from forecasting.engine.base import Refused
from forecasting.engine.models.seasonal_average import SeasonalAverage
from forecasting.engine.periods import Frequency
from tests.support.panels import fit_and_forecast, make_panel, make_river_series


def test_seasonal_average_is_ten_year_mean_with_normal_quantiles():
    y = make_river_series(180)
    years = y[-120:].reshape(10, 12)
    prediction = fit_and_forecast(SeasonalAverage(), make_panel(y))
    assert prediction.mean[0] == pytest.approx(years.mean(axis=0))
    spread = np.sqrt(years.var(axis=0, ddof=1).mean())
    assert prediction.quantiles[0, :, 5] - prediction.mean[0] == pytest.approx(1.28155 * spread, rel=1e-4)


def test_seasonal_average_in_unsampled_season_is_overall_mean():
    panel = make_panel([2, 4, 9, np.nan] * 3, Frequency.QUARTERLY)
    assert fit_and_forecast(SeasonalAverage(), panel).mean[0] == pytest.approx([2, 4, 9, 5])


def test_seasonal_average_of_closed_station_keeps_its_means():
    panel = make_panel([2, 4, 6, 8] * 3 + [np.nan] * 80, Frequency.QUARTERLY)
    assert fit_and_forecast(SeasonalAverage(), panel).mean[0] == pytest.approx([2, 4, 6, 8])


def test_seasonal_average_of_one_year_has_an_interval():
    prediction = fit_and_forecast(SeasonalAverage(), make_panel([8, 9, 10, 11], Frequency.QUARTERLY))
    assert np.ptp(prediction.quantiles, axis=-1) == pytest.approx(
        2 * 1.64485 * np.std([8, 9, 10, 11], ddof=1), rel=1e-4
    )


def test_seasonal_average_of_three_values_is_refused():
    with pytest.raises(Refused, match="too-few-values"):
        SeasonalAverage().fit(make_panel([8, 9, np.nan, 10]), 1)
