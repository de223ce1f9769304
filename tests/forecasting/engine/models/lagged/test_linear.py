import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.api import OLS, add_constant
from statsmodels.tsa.ar_model import AutoReg, ar_select_order
from statsmodels.tsa.arima.model import ARIMA

from forecasting.engine import Frequency, Panel, Refused
from forecasting.engine.registry import build

RNG = np.random.default_rng(3)
SHOCKS, T, Q = RNG.normal(size=(3, 600))
AR2 = 8 + lfilter([1], [1, -0.6, 0.3], SHOCKS)
ARX = 8 + lfilter([1], [1, -0.5], SHOCKS + 0.8 * np.roll(T, 1))


def fit_and_forecast(name, y, others=None, **options):
    values = {code: series[:, None] for code, series in {"DO": y, **(others or {})}.items()}
    panel = Panel(Frequency.MONTHLY, 0, ("A",), "DO", values)
    fit = build(name, anomalies=False, test_share=0, **options).fit(panel, 6)
    return fit.summarize_fit().details, fit.predict(panel, np.array([0]), np.array([panel.end])).mean[0]


def get_column(details, key):
    """With the constant first, as statsmodels has it."""
    return np.roll([term[key] for term in details["terms"]], 1)


@pytest.mark.parametrize("criterion", ["fpe", "aic"])
def test_ar_order_coefficients_and_forecast_match_statsmodels(criterion):
    details, forecast = fit_and_forecast("ar", AR2, criterion=criterion)
    order = details["orders"][details["chosen"]]["p"]
    assert order == len(ar_select_order(AR2, 8, ic="aic").ar_lags) >= 2
    reference = AutoReg(AR2, order, hold_back=8).fit()
    assert get_column(details, "coefficient") == pytest.approx(reference.params)
    assert forecast == pytest.approx(reference.forecast(6))


def test_fpe_and_aic_at_every_order_match_statsmodels():
    orders = fit_and_forecast("ar", AR2)[0]["orders"]
    reference = [AutoReg(AR2, order, hold_back=8).fit() for order in range(9)]
    assert [order["fpe"] for order in orders] == pytest.approx([fit.fpe for fit in reference])
    # The two definitions of AIC differ by a constant.
    assert np.diff([order["aic"] for order in orders]) == pytest.approx(
        np.diff([fit.aic for fit in reference])
    )


def test_arx_matches_statsmodels():
    details, _ = fit_and_forecast("ar", ARX, {"T": T}, inputs=["T"], input_delays="1", feedback_delays="1")
    reference = AutoReg(ARX, 1, exog=np.roll(T, 1)).fit()
    assert get_column(details, "coefficient") == pytest.approx(reference.params)


def test_arma_approximates_statsmodels_maximum_likelihood():
    y = 8 + lfilter([1, 0.6], [1, -0.7], SHOCKS)
    details, forecast = fit_and_forecast("ar", y, moving_average=1, feedback_delays="1:16")
    mixed = next(order for order in details["orders"] if (order["p"], order["q"]) == (1, 1))
    reference = ARIMA(y[16:], order=(1, 0, 1)).fit()
    assert mixed["variance"] == pytest.approx(reference.params[-1], rel=0.01)
    assert details["shocks"] == pytest.approx(reference.maparams, abs=0.05)
    assert forecast == pytest.approx(reference.forecast(6), abs=0.15)


def test_arma_with_strided_delays_is_refused():
    with pytest.raises(Refused, match="moving-average-delays"):
        build("ar", moving_average=1, feedback_delays="4:4:40")


def test_regression_terms_and_table_match_statsmodels():
    others = {"T": T, "Q": Q}
    details, _ = fit_and_forecast("regression", ARX, others, inputs=["T", "Q"], feedback_delays="1:2")
    columns = {(code, k): np.roll(v, k)[2:] for code, v in {"DO": ARX, **others}.items() for k in (1, 2)}
    while (reference := OLS(ARX[2:], add_constant(np.transpose([*columns.values()]))).fit()).pvalues[
        1:
    ].max() > 0.05:
        del columns[list(columns)[reference.pvalues[1:].argmax()]]
    assert [(term["series"], term["delay"]) for term in details["terms"][:-1]] == list(columns)
    assert {("DO", 1), ("T", 1)} <= columns.keys()
    assert len(details["dropped"]) == 6 - len(columns) > 0
    for key, figures in {
        "coefficient": reference.params,
        "error": reference.bse,
        "t": reference.tvalues,
    }.items():
        assert get_column(details, key) == pytest.approx(figures)
    assert get_column(details, "p") == pytest.approx(reference.pvalues, rel=1e-6, abs=0)


def test_regression_with_collinear_or_excess_terms_omits_their_tests():
    details, _ = fit_and_forecast("regression", ARX, {"T": T, "F": 32 + 1.8 * T}, inputs=["T", "F"])
    assert details["untested"] == 2
    details, forecast = fit_and_forecast(
        "regression", ARX[:40], {"T": T[:40]}, input_delays="1:20", feedback_delays="1:20"
    )
    assert details["untested"] == 31
    assert np.isfinite(forecast).all()
