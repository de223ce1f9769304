import numpy as np
import pytest

from forecasting.engine.evaluation.metrics import compute_probability_below
from forecasting.engine.issuing import issue
from forecasting.engine.periods import Frequency
from forecasting.engine.registry import MODELS, build
from forecasting.engine.unsampled import find_unsampled_leads
from tests.support.panels import make_panel, make_river_series


def select_months(values, months):
    """The series starts in January, which is month 1."""
    return np.where(np.isin(np.arange(len(values)) % 12 + 1, months)[:, None], values, np.nan)


@pytest.mark.parametrize("name", MODELS)
def test_issue_anoxic_lake_sampled_in_summer_allows_a_saturated_winter(name):
    anoxic = np.random.default_rng(0).uniform(0.05, 0.8, (240, 1))
    (result,), _ = issue(build(name), make_panel(select_months(anoxic, range(5, 11))), 12)
    assert result.unsampled.tolist() == [True] * 6 + [False] * 6  # November to April
    assert (result.quantiles[:6, -1] > 12).all()
    assert (compute_probability_below(result.quantiles[:6], 4) < 0.75).all()
    assert (result.quantiles[6:, -1] < 2).all()
    assert result.verdict.leads == (1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12)


@pytest.mark.parametrize("name", ["auto", "seasonal-average", "ar"])
def test_issue_unsampled_half_year_of_any_parameter_is_covered(name):
    values = make_river_series(252, persistence=0, noise=0)
    (result,), _ = issue(build(name), make_panel(select_months(values[:238], range(5, 11)), target="X"), 6)
    observed = values[238:244, 0]
    assert ((result.quantiles[:, 0] < observed) & (observed < result.quantiles[:, -1])).sum() >= 5


def test_issue_short_gap_widens_less_than_half_a_year():
    widths = []
    for months in ([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12], range(5, 11)):
        (result,), _ = issue(build("auto"), make_panel(select_months(make_river_series(238) / 4, months)), 1)
        widths.append(np.ptp(result.quantiles))
    assert widths[0] < widths[1] / 2


def test_find_unsampled_leads_new_sensor_keeps_its_first_days():
    days = np.arange(20_000, 20_060)
    assert find_unsampled_leads(Frequency.DAILY, days, days[-1], 20).tolist() == [False] * 15 + [True] * 5


def test_find_unsampled_leads_ignores_values_after_origin_and_older_than_ten_years():
    periods = np.array([0, *range(1, 60, 4), 58])
    assert find_unsampled_leads(Frequency.QUARTERLY, periods, 57, 4).tolist() == [True, True, True, False]
