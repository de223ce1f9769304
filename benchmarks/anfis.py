"""Jang's (1993) Mackey-Glass prediction, against anfis-toolbox and xanfis where they are installed.

OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 python -m benchmarks.anfis

x(t + 6) from x(t - 18), x(t - 12), x(t - 6) and x(t), with 16 rules: 500 rows train and the next 500
test. Jang reports a test RMSE of 0.0015 after 500 epochs.
"""

import time
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from forecasting.engine.base import ignore_progress
from forecasting.engine.evaluation.metrics import compute_rmse
from forecasting.engine.models.lagged.design import Design
from forecasting.engine.models.lagged.fuzzy import Anfis
from forecasting.engine.models.lagged.layout import Layout
from forecasting.engine.periods import Floats, Frequency

type Predictor = Callable[[Floats], Floats]


def generate_mackey_glass() -> tuple[Floats, Floats]:
    """dx/dt = 0.2 x(t - 17) / (1 + x(t - 17)^10) - 0.1 x, from x(0) = 1.2, by Runge-Kutta steps of 0.1."""
    x = [0.0] * 170 + [1.2]
    for _ in range(11_230):
        early, middle, late = (0.2 * p / (1 + p**10) for p in (x[-171], (x[-171] + x[-170]) / 2, x[-170]))
        k1 = early - 0.1 * x[-1]
        k2 = middle - 0.1 * (x[-1] + 0.05 * k1)
        k3 = middle - 0.1 * (x[-1] + 0.05 * k2)
        k4 = late - 0.1 * (x[-1] + 0.1 * k3)
        x.append(x[-1] + 0.1 * (k1 + 2 * k2 + 2 * k3 + k4) / 6)
    series, t = np.array(x[170::10]), np.arange(118, 1118)
    return series[t[:, None] - [0, 6, 12, 18]], series[t + 6]


def train_engine_anfis(x: Floats, y: Floats, epochs: int) -> Predictor:
    rows = np.arange(len(y))
    design = Design(Layout("x", (), (), (6, 12, 18, 24)), Frequency.DAILY, rows, x, y, 0 * rows)
    return Anfis(max_epochs=epochs).train_regressor(design, ignore_progress).predict


def train_anfis_toolbox(x: Floats, y: Floats, epochs: int) -> Predictor:
    from anfis_toolbox import ANFISRegressor

    return ANFISRegressor(n_mfs=2, mf_type="bell", epochs=epochs, random_state=0).fit(x, y).predict


def train_xanfis(x: Floats, y: Floats, epochs: int) -> Predictor:
    """With all rows in one batch, which is its fastest setting."""
    from xanfis import AnfisRegressor

    options = {"batch_size": len(y), "early_stopping": False, "valid_rate": None, "verbose": False}
    return AnfisRegressor(num_rules=16, mf_class="GBell", epochs=epochs, **options).fit(x, y).predict


def main() -> None:
    x, y = generate_mackey_glass()
    peers = {"anfis_toolbox": train_anfis_toolbox, "xanfis": train_xanfis}
    trainers = {"ours": train_engine_anfis} | {
        name: train for name, train in peers.items() if find_spec(name)
    }
    print(f"{'':15}{'epochs':>7}{'test RMSE':>11}{'CPU s':>8}{'times ours':>12}")
    for epochs in (10, 100, 500):
        seconds = {}
        for name, train in trainers.items():
            train(x[:500], y[:500], 2)  # imports are not timed
            runs = []
            for _ in range(3):
                started = time.process_time()
                predict = train(x[:500], y[:500], epochs)
                runs.append(time.process_time() - started)
            seconds[name], error = min(runs), compute_rmse(y[500:], np.ravel(predict(x[500:])))
            print(f"{name:15}{epochs:7}{error:11.4f}{min(runs):8.3f}{min(runs) / seconds['ours']:12.1f}")


if __name__ == "__main__":
    main()
