"""`Network`: the perceptron as a regressor on arrays, with scaling, early stopping and a saved form."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from forecasting.engine.base import Refused
from forecasting.engine.network import gradient_optimizers, least_squares
from forecasting.engine.network.activations import ACTIVATIONS
from forecasting.engine.network.perceptron import LeastSquaresProblem, Perceptron, Point
from forecasting.engine.network.scaling import Scaling
from forecasting.engine.network.settings import NetworkSettings
from forecasting.engine.periods import Floats

STATE_VERSION = 1

type Rows = tuple[ArrayLike, ArrayLike]


@dataclass(frozen=True, kw_only=True)
class _Settings(NetworkSettings):
    scaling: tuple[float, float] | None = (-1, 1)


class Network:
    """One hidden layer and a linear output. The options are the fields of `NetworkSettings`.

    Inputs and target are scaled onto the interval `scaling`, or left as they are with None.
    After `fit`, `history_` holds each epoch's mean squared error by subset, in the target's unit,
    and `best_epoch_` is the epoch whose weights were kept.
    """

    def __init__(self, **options: Any) -> None:
        self.settings = settings = _Settings(**options)
        self._net = Perceptron(settings.hidden, ACTIVATIONS[settings.activation], settings.slope)

    def fit(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        validation: Rows | None = None,
        test: Rows | None = None,
        on_epoch: Callable[[int, Mapping[str, float]], None] | None = None,
    ) -> Self:
        """Train on `x` (rows by inputs) and `y` (one value for each row), weighted by `sample_weight`.

        `validation` and `test` are pairs (x, y): the first stops the training early, and the second is only
        recorded. `on_epoch` gets the epoch's number and its mean squared error by subset.
        """
        settings = self.settings
        problem, start = self._prepare_problem(*_validate_rows(x, y), sample_weight)
        monitored = {
            subset: self._scale_rows(*_validate_rows(*rows))
            for subset, rows in (("validation", validation), ("test", test))
            if rows is not None and np.size(rows[1])
        }
        # The evidence already guards Bayesian training against overfitting, and its loss keeps changing.
        bayesian = settings.algorithm == "bayes"
        stops_early = "validation" in monitored and settings.early_stopping and not bayesian
        unit = float(self._scaling.gain[-1]) ** -2
        self.history_: list[dict[str, float]] = []
        self.weights_, self.best_epoch_, best = start.weights, 0, np.inf
        for epoch, point in enumerate(islice(self._iter_epochs(problem, start), settings.max_epochs), 1):
            errors = {"training": unit * point.squares / len(problem.y)}
            for subset, (inputs, target) in monitored.items():
                residuals = target - self._net.propagate_forward(point.weights, inputs)[2]
                errors[subset] = unit * float(residuals @ residuals) / len(residuals)
            self.history_.append(errors)
            if on_epoch:
                on_epoch(epoch, errors)
            score = errors["validation"] if stops_early else problem.compute_loss(point)
            if score < best or bayesian:
                self.weights_, self.best_epoch_, best = point.weights, epoch, score
            elif stops_early and epoch - self.best_epoch_ >= settings.patience:
                break
        return self

    def predict(self, x: ArrayLike) -> Floats:
        """One value for each row of `x` (rows by inputs), in the unit of the training target."""
        inputs = self._scale_inputs(_to_matrix(x))
        return self._scaling.restore_target(self._net.propagate_forward(self.weights_, inputs)[2])

    def state(self) -> dict[str, Any]:
        """The trained network as JSON values."""
        return {
            "version": STATE_VERSION,
            "settings": asdict(self.settings),
            "scaling": [part.tolist() for part in self._scaling],
            "weights": self.weights_.tolist(),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The trained network with this `state()`."""
        if state.get("version") != STATE_VERSION:
            raise Refused("unknown-state-version", version=str(state.get("version")))
        network = cls(**state["settings"])
        network._scaling = Scaling(*np.array(state["scaling"]))
        network.weights_ = np.array(state["weights"])
        return network

    def _prepare_problem(
        self, x: Floats, y: Floats, sample_weight: ArrayLike | None
    ) -> tuple[LeastSquaresProblem, Point]:
        table = np.concatenate((x, y[:, None]), axis=1)
        low, high = table.min(axis=0), table.max(axis=0)
        self._scaling = gain, offset = Scaling.from_range(self.settings.scaling, low, high)
        table *= gain
        table += offset
        y = table[:, -1].copy()
        table[:, -1] = 1
        roots = None
        if sample_weight is not None:
            weight = np.asarray(sample_weight, dtype=float)
            if weight.shape != y.shape or not (np.isfinite(weight).all() and weight.min() >= 0):
                raise ValueError("sample_weight needs one finite weight of zero or more for each row.")
            roots = np.sqrt(weight)
        problem = LeastSquaresProblem(self._net, table, y, roots, self.settings.weight_decay)
        radius: Floats | float
        if interval := self.settings.scaling:
            centre, radius = np.full(len(gain), sum(interval) / 2), (interval[1] - interval[0]) / 2
        else:
            centre, radius = (low + high) / 2, np.where(high > low, (high - low) / 2, 1)[:-1]
        weights = self._net.initialize_weights(centre[:-1], radius, centre[-1], self.settings.seed)
        return problem, problem.evaluate_at(weights)

    def _scale_rows(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self._scale_inputs(x), self._scaling.scale_target(y)

    def _scale_inputs(self, x: Floats) -> Floats:
        if not hasattr(self, "_scaling"):
            raise ValueError("The network is not trained: call fit first.")
        if x.shape[1] != (inputs := len(self._scaling.gain) - 1):
            raise ValueError(f"The network has {inputs} inputs, but x has {x.shape[1]} columns.")
        return self._scaling.scale_inputs(x)

    def _iter_epochs(self, problem: LeastSquaresProblem, start: Point) -> Iterator[Point]:
        settings = self.settings
        match settings.algorithm:
            case "lm":
                return least_squares.iter_levenberg_marquardt(problem, start)
            case "bayes":
                return least_squares.iter_bayesian_regularization(problem, start)
            case "elm":
                return least_squares.iter_extreme_learning(problem, start)
            case "scg":
                return gradient_optimizers.iter_scaled_conjugate_gradient(problem, start)
            case "rprop":
                return gradient_optimizers.iter_rprop(problem, start)
            case "quickprop":
                return gradient_optimizers.iter_quickprop(problem, start, settings.learning_rate)
        return gradient_optimizers.iter_backpropagation(
            problem, start, settings.learning_rate, settings.momentum
        )


def _to_matrix(x: ArrayLike) -> Floats:
    table = np.asarray(x, dtype=float)
    if table.ndim not in (1, 2):
        raise ValueError(f"x must be rows by inputs, but its shape is {table.shape}.")
    return table if table.ndim == 2 else table[:, None]


def _validate_rows(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    table, target = _to_matrix(x), np.asarray(y, dtype=float)
    if not table.size or target.shape not in ((len(table),), (len(table), 1)):
        raise ValueError(f"y needs one value for each row of x, but x is {table.shape} and y {target.shape}.")
    if not math.isfinite(np.vdot(table, table) + np.vdot(target, target)):
        raise ValueError("x and y must be finite: drop or fill the rows with NaN or infinity.")
    return table, target.ravel()
