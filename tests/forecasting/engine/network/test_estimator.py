import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from forecasting.engine import Network, Refused

RNG = np.random.default_rng(0)
X = RNG.uniform(0, 50, (90, 3))
Y = 100 + X[:, 0] + RNG.normal(0, 10, 90)


def test_network_history_has_mse_per_epoch_in_target_unit():
    network = Network(hidden=16, activation="tanh", algorithm="lm", max_epochs=5, seed=0).fit(X, Y)
    errors = [epoch["training"] for epoch in network.history_]
    assert len(errors) == 5
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] == pytest.approx(np.mean((network.predict(X) - Y) ** 2))


def test_early_stopping_after_six_epochs_restores_the_best_weights():
    network = Network(hidden=20).fit(X[:60], Y[:60], validation=(X[60:], Y[60:]))
    errors = [epoch["validation"] for epoch in network.history_]
    assert len(errors) == network.best_epoch_ + 6
    assert np.mean((network.predict(X[60:]) - Y[60:]) ** 2) == pytest.approx(min(errors))


def test_network_with_same_seed_is_deterministic():
    first, repeated, other = (Network(seed=seed, max_epochs=3).fit(X, Y).predict(X) for seed in (1, 1, 2))
    assert first.tolist() == repeated.tolist() != other.tolist()


def test_network_after_restore_predicts_the_same():
    network = Network(activation="sine", slope=0.5, max_epochs=3).fit(X, Y)
    restored = Network.from_state(json.loads(json.dumps(network.state())))
    assert restored.predict(X).tolist() == network.predict(X).tolist()


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [(X, Y[1:], "one value for each row"), (X * np.nan, Y, "finite"), (X[None], Y, "rows by inputs")],
)
def test_fit_with_invalid_arrays_names_the_cause(x, y, cause):
    with pytest.raises(ValueError, match=cause):
        Network().fit(x, y)


def test_fit_too_large_in_both_spaces_is_refused():
    with pytest.raises(Refused, match="too-large-for-lm"):
        Network(hidden=200).fit(RNG.random((4001, 20)), RNG.random(4001))


def test_fit_with_many_rows_allocates_less_than_the_jacobian():
    x = RNG.random((100_000, 24))
    tracemalloc.start()
    network = Network(max_epochs=1).fit(x, x[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(x) * len(network.weights_) / 2


def test_engine_import_does_not_load_django():
    script = "import sys; from forecasting.engine import Network, registry; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
