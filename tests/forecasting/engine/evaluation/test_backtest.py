from dataclasses import dataclass, field

import numpy as np
import pytest

from forecasting.engine.base import QUANTILE_LEVELS, Prediction, Refused
from forecasting.engine.evaluation.backtest import MAX_ORIGINS, run_backtest
from forecasting.engine.models.auto import Auto
from tests.support.panels import make_panel, make_river_series, with_gaps


@dataclass
class FitDateModel:
    """Forecasts the last period that its fit saw."""

    min_rows: int = 0
    end: int = 0
    fits: list = field(default_factory=list)

    def fit(self, panel, horizon, progress):
        if len(panel.y) < self.min_rows:
            raise Refused("too-little-history")
        self.fits.append(panel.end)
        return FitDateModel(end=panel.end)

    def predict(self, panel, columns, origins):
        return Prediction(
            np.full((len(origins), 2), self.end), np.zeros((len(origins), 2, len(QUANTILE_LEVELS)))
        )


@pytest.fixture
def panel():
    return make_panel(with_gaps(make_river_series(150, 2)), bounds=(0, np.inf))


def test_run_backtest_uses_recent_fit_before_each_origin(panel):
    model = FitDateModel()
    backtest, _ = run_backtest(model, panel, 2)
    fit_periods = backtest.model.mean[:, 0]
    assert len(backtest.origins) == MAX_ORIGINS
    assert (fit_periods <= backtest.origins).all()
    assert (fit_periods - panel.start > 0.7 * (backtest.origins - panel.start)).all()
    assert len(model.fits) < 8


def test_run_backtest_pairs_forecasts_with_target_periods(panel):
    _, backtest = run_backtest(FitDateModel(), panel, 2)
    np.testing.assert_array_equal(
        backtest.observed, np.append(panel.y[:, 1], np.nan)[backtest.targets - panel.start]
    )
    assert np.isfinite(backtest.observed[:, 0]).all()


def test_run_backtest_with_refused_fit_omits_its_origins(panel):
    backtest, _ = run_backtest(FitDateModel(min_rows=100), panel, 2)
    assert backtest.origins.min() >= panel.start + 99


def test_run_backtest_with_saved_fit_starts_after_training(panel):
    model = FitDateModel()
    backtest, _ = run_backtest(model, panel, 2, fitted=model, trained_until=panel.end - 20)
    assert backtest.origins.min() >= panel.end - 20
    assert not model.fits


def test_refit_until_equals_a_new_fit(panel):
    afresh, _ = run_backtest(Auto(), panel, 3)
    (rewound,) = run_backtest(Auto(), panel, 3, columns=[0], latest=Auto().fit(panel, 3))
    assert rewound.model.quantiles == pytest.approx(afresh.model.quantiles, abs=1e-4)
