"""CPU time of one Levenberg-Marquardt epoch, on one core in float64, against the peers. Needs `.[peers]`.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.levenberg_marquardt

Each library makes a network and trains it for one epoch, and again for five, the best of several runs taken
in turn. An epoch is the difference over the epochs added. The last column is the ratio with the set-up
counted in. torch-levenberg-marquardt gets whichever of its three solvers is fastest.
"""

import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial

import numpy as np
import pyrenn
import torch
from torch_levenberg_marquardt.training import LevenbergMarquardtModule

from forecasting.engine import Network
from forecasting.engine.periods import Floats

EPOCHS, ROUNDS = 5, 7
TARGETS = {(70, 100, 16): 15, (70, 1400, 50): 40, (400, 100, 16): 6, (3000, 24, 10): 2}
PYRENN_MAX_WEIGHTS = 5000  # it inverts a matrix of weights by weights


def train_engine_network(x: Floats, y: Floats, hidden: int, epochs: int) -> int:
    network = Network(hidden=hidden, activation="tanh", algorithm="lm", max_epochs=epochs).fit(x, y)
    return len(network.history_)  # fewer, where it has converged


def train_with_torch(solver: str, x: Floats, y: Floats, hidden: int, epochs: int) -> int:
    torch.default_generator.manual_seed(0)
    layers = torch.nn.Linear(x.shape[1], hidden), torch.nn.Tanh(), torch.nn.Linear(hidden, 1)
    trainer = LevenbergMarquardtModule(torch.nn.Sequential(*layers).double(), solve_method=solver)
    inputs, targets = torch.from_numpy(x), torch.from_numpy(y[:, None])
    for _ in range(epochs):
        trainer.training_step(inputs, targets)
    return epochs


def train_with_pyrenn(x: Floats, y: Floats, hidden: int, epochs: int) -> int:
    np.random.seed(0)  # noqa: NPY002  pyrenn draws from the global generator
    with redirect_stdout(None):
        pyrenn.train_LM(x.T, y, pyrenn.CreateNN([x.shape[1], hidden, 1]), k_max=epochs, E_stop=0)
    return epochs


def measure_milliseconds(train: Callable[[int], int], epochs: int) -> float:
    started = time.process_time()
    train(epochs)
    return 1000 * (time.process_time() - started)


def measure_epoch_times(trainers: list[Callable[[int], int]], rounds: int) -> tuple[Floats, Floats]:
    """For each trainer, the time of an epoch without and with the set-up. A first run warms the caches."""
    times = [
        [[measure_milliseconds(train, n) for n in (1, 1, EPOCHS)] for train in trainers]
        for _ in range(rounds)
    ]
    _, one_epoch_ms, all_epochs_ms = np.min(times, axis=0).T
    epoch_counts = np.array([train(EPOCHS) for train in trainers])
    return (all_epochs_ms - one_epoch_ms) / (epoch_counts - 1), all_epochs_ms / epoch_counts


def main() -> int:
    torch.set_num_threads(1)
    missed = False
    print("| Rows x inputs x hidden | Ours, ms | torch-LM, ms | pyrenn, ms | Ratio | Target | With set-up |")
    print("|---|---|---|---|---|---|---|")
    for (rows, inputs, hidden), target in TARGETS.items():
        rng = np.random.default_rng(0)
        x = rng.uniform(-1, 1, (rows, inputs))
        y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + rng.normal(0, 0.1, rows)
        peers = [partial(train_with_torch, solver, x, y, hidden) for solver in ("qr", "cholesky", "solve")]
        epoch, with_setup = measure_epoch_times([partial(train_engine_network, x, y, hidden), *peers], ROUNDS)
        pyrenn_ms = "not run"
        if inputs * hidden < PYRENN_MAX_WEIGHTS:
            pyrenn_ms = f"{measure_epoch_times([partial(train_with_pyrenn, x, y, hidden)], 1)[0][0]:.0f}"
        ratio = epoch[1:].min() / epoch[0]
        missed |= ratio < target
        times = f"{epoch[0]:.2f} | {epoch[1:].min():.1f} | {pyrenn_ms}"
        ratios = f"{ratio:.1f} | {target} | {with_setup[1:].min() / with_setup[0]:.1f}"
        print(f"| {rows} x {inputs} x {hidden} | {times} | {ratios} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
