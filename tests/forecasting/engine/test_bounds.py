from dataclasses import replace

import numpy as np
import pytest

from forecasting.engine.base import Prediction
from forecasting.engine.issuing import issue
from forecasting.engine.registry import MODELS, build
from tests.support.panels import fit_and_forecast, make_panel, make_river_series


@pytest.mark.parametrize("name", MODELS)
def test_issue_negative_flow_at_one_station_keeps_the_floor_of_another(name):
    flow = np.maximum(make_river_series(150, 2) - 8, 0.01)
    flow[:, 1] -= 2
    panel = replace(make_panel(flow, target="Q", bounds=(-1000, 1000)), zero_floor=True)
    (upland, tidal), _ = issue(build(name), panel, 12)
    assert upland.quantiles.min() == upland.backtest.model.quantiles.min() == 0
    assert tidal.quantiles.min() < -1


def test_get_bounds_floor_holds_until_the_first_negative_value():
    panel = replace(make_panel([1, 2, -1, 3], bounds=(-9, 9)), zero_floor=True)
    assert panel.get_bounds([0, 0], panel.periods[1:3])[0].tolist() == [0, -9]


def test_clip_to_bounds_mean_below_bound_rises_to_what_the_quantiles_imply():
    quantiles = np.array([[[-3, -2, -1, -0.5, 0.2, 1, 2]]])
    clipped = Prediction(np.array([[-0.5]]), quantiles).clip_to_bounds((np.zeros(1), np.full(1, np.inf)))
    assert clipped.mean[0, 0] == pytest.approx(0.15 * 0.2 + 0.05 * 1 + 0.05 * 2)


@pytest.mark.parametrize("name", MODELS)
def test_predict_anoxic_months_have_a_mean_that_their_quantiles_allow(name):
    prediction = fit_and_forecast(
        build(name), make_panel(np.maximum(2 * make_river_series(240, persistence=0) - 18, 0))
    )
    assert prediction.quantiles[..., 3].min() < 0.5
    assert (prediction.mean >= 0.25 * prediction.quantiles[..., 4] - 1e-12).all()


@pytest.mark.parametrize("name", MODELS)
def test_issue_constant_record_gets_its_constant_and_no_ratio(name):
    values = make_river_series(150, 3)
    values[:, 0] = 8.1 + 2e-15 * (np.arange(150) % 5)  # the rounding of a period's mean
    (result,), _ = issue(build(name), make_panel(values), 12, stations=["S0"])
    assert result.mean == pytest.approx(8.1, abs=1e-6 if name == "auto" else 0.01)
    assert result.verdict.code == ("baseline" if name == "seasonal-average" else "constant")
    assert result.verdict.ratio is None
