import numpy as np
import pytest

from benchmarks.anfis import generate_mackey_glass, train_engine_anfis
from forecasting.engine import Frequency, Panel, Refused
from forecasting.engine.evaluation.metrics import compute_rmse
from forecasting.engine.models.lagged.fuzzy_system import (
    Firing,
    FuzzySystem,
    partition_by_clusters,
    partition_by_grid,
)
from forecasting.engine.registry import build


def make_switching_panel(rows=900):
    """Oxygen that follows the temperature only above a threshold."""
    rng = np.random.default_rng(0)
    t = rng.uniform(0, 30, rows)
    y = 10 - 0.8 * np.maximum(np.roll(t, 1) - 22, 0) + rng.normal(0, 0.05, rows)
    return Panel(Frequency.DAILY, 0, ("A",), "DO", {"DO": y[:, None], "T": t[:, None]})


def test_anfis_on_mackey_glass_has_error_of_published_magnitude():
    x, y = generate_mackey_glass()
    assert compute_rmse(y[500:], train_engine_anfis(x[:500], y[:500], 500)(x[500:])) < 2 * 0.0015


@pytest.mark.parametrize("partition", [partition_by_grid, partition_by_clusters])
def test_premise_gradient_matches_finite_differences(partition):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(40, 2)), rng.normal(size=40)
    premises, rules = partition(x, 3)
    consequents = rng.normal(size=(len(rules), 3))

    def compute_loss(moved):
        return np.sum((y - FuzzySystem(moved, rules, consequents).predict(x)) ** 2) / 2

    steps = 1e-2 * np.eye(premises.size).reshape(-1, *premises.shape)
    numeric = [(compute_loss(premises - step) - compute_loss(premises + step)) / 2e-2 for step in steps]
    outputs = consequents[:, :-1] @ x.T + consequents[:, -1:]
    assert Firing(premises, rules, x).compute_descent(outputs, y).ravel() == pytest.approx(
        numeric, rel=0.01, abs=0.01
    )


def test_anfis_with_trained_memberships_beats_fixed_and_linear_models():
    errors = []
    for name in ("anfis", "sugeno", "regression"):
        model = build(name, input_delays="1", feedback_delays="", anomalies=False)
        training = model.fit(make_switching_panel(), 1).summarize_fit()
        errors.append(compute_rmse(training.observed[-100:], training.fitted[-100:]))
    assert 2 * errors[0] < errors[1] < errors[2]


def test_anfis_with_validation_keeps_the_best_epoch():
    training = build("anfis", anomalies=False).fit(make_switching_panel(), 1).summarize_fit()
    held_out, curve = training.subset == 1, training.errors["validation"]
    assert training.details["best_epoch"] == np.argmin(curve) + 1
    assert compute_rmse(training.observed[held_out], training.fitted[held_out]) ** 2 == pytest.approx(
        min(curve)
    )


def test_fuzzy_model_with_sixteen_inputs_clusters_into_few_rules():
    fit = build("anfis", input_delays="1:8", feedback_delays="1:8", max_epochs=3).fit(
        make_switching_panel(), 1
    )
    assert fit.summarize_fit().details["partition"] == "clusters"
    assert 2 <= len(fit.regressor.system.rules) <= 16
    assert np.isfinite(fit.regressor.predict(np.full((1, 16), 1e9))).all()


def test_fuzzy_model_with_too_many_rules_is_refused_before_training():
    with pytest.raises(Refused, match="too-many-consequents"):
        build("sugeno", feedback_delays="1:20", most_rules=128)
