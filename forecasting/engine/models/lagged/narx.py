"""The NARX network, which is a NAR without inputs, and the configuration that the thesis settled on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, ClassVar

import numpy as np

from forecasting.engine.base import Progress, ProgressEvent, Refused, ignore_progress
from forecasting.engine.models.lagged.base import LaggedModel, TrainingPlan
from forecasting.engine.models.lagged.design import Design
from forecasting.engine.models.lagged.fit import LaggedFit
from forecasting.engine.network.activations import ACTIVATIONS
from forecasting.engine.network.estimator import Network
from forecasting.engine.network.settings import NetworkSettings, check_system_size
from forecasting.engine.options import get_options, make_choice_option, make_number_option
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Frequency

MAX_WEIGHTS = 1_000_000  # over all restarts


@dataclass(frozen=True)
class Ensemble:
    """The mean of networks that started from different weights. Its error curve is the first one's."""

    networks: Sequence[Network]

    @property
    def weights(self) -> int:
        return len(self.networks[0].weights_)

    @property
    def errors(self) -> dict[str, list[float]]:
        history = self.networks[0].history_
        return {subset: [epoch[subset] for epoch in history] for subset in (history[0] if history else ())}

    @property
    def details(self) -> dict[str, Any]:
        return {
            "epochs": [len(network.history_) for network in self.networks],
            "best_epoch": self.networks[0].best_epoch_,
        }

    def predict(self, x: Floats) -> Floats:
        return reduce(np.add, (network.predict(x) for network in self.networks)) / len(self.networks)

    def state(self) -> list[dict[str, Any]]:
        return [network.state() for network in self.networks]


@dataclass(frozen=True, kw_only=True)
class Narx(NetworkSettings, LaggedModel):
    name = "narx"

    inputs: tuple[str, ...] = ("VS-3",)
    hidden: int = 4
    algorithm: str = "bayes"
    restarts: int = make_number_option(3, 1, 30)

    def __post_init__(self) -> None:
        LaggedModel.__post_init__(self)
        NetworkSettings.__post_init__(self)
        weights = self.restarts * self.count_weights(len(self.get_requested_layout("").taps[0]))
        if weights > MAX_WEIGHTS:
            raise Refused("too-many-weights", weights=weights, most=MAX_WEIGHTS)

    def count_weights(self, columns: int) -> int:
        """hidden (columns + 1) in the hidden layer, and hidden + 1 in the output."""
        return self.hidden * (columns + 2) + 1

    def plan_training(self, panel: Panel) -> TrainingPlan:
        plan = super().plan_training(panel)
        if self.algorithm in ("lm", "bayes"):
            check_system_size(plan.rows["training"], self.count_weights(len(plan.layout.taps[0])))
        return plan

    def train_regressor(self, design: Design, progress: Progress) -> Ensemble:
        """Train `restarts` networks from consecutive seeds, on values scaled to [0.1, 0.9]."""

        def report_epoch(restart: int, epoch: int, errors: Mapping[str, float]) -> None:
            # Nobody knows when the training will stop, so the bar slows down as it goes.
            fraction = max(epoch / self.max_epochs, epoch / (epoch + 20))
            progress(
                ProgressEvent("training", (restart + fraction) / self.restarts, {} if restart else errors)
            )

        settings = {name: getattr(self, name) for name in get_options(NetworkSettings)}
        training, validation, test = (
            design.select_rows("training"),
            design.select_rows("validation"),
            design.select_rows("test"),
        )
        return Ensemble(
            [
                Network(**settings | {"seed": (self.seed + restart) % 10**9}, scaling=(0.1, 0.9)).fit(
                    *training, validation=validation, test=test, on_epoch=partial(report_epoch, restart)
                )
                for restart in range(self.restarts)
            ]
        )

    def restore_regressor(self, state: Any) -> Ensemble:
        return Ensemble([Network.from_state(network) for network in state])


# How the thesis trained every one of its networks.
THESIS_OPTIONS: dict[str, Any] = {"algorithm": "lm", "anomalies": False, "split": "random", "restarts": 1}


@dataclass(frozen=True, kw_only=True)
class Thesis:
    """Yılmaz (2015): VS-2 and the target in the same season of each of ten years, with 16 hidden units."""

    name: ClassVar[str] = "thesis"
    pooled: ClassVar[bool] = False
    uses_future_inputs: ClassVar[bool] = False
    supports_hourly: ClassVar[bool] = False
    fallback: ClassVar[str | None] = None

    activation: str = make_choice_option("sigmoid", ACTIVATIONS)
    slope: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        self.build_narx(Frequency.QUARTERLY)

    def build_narx(self, frequency: Frequency) -> Narx:
        """The NARX with these settings, with its delays in periods of `frequency`."""
        if frequency is Frequency.DAILY:
            raise Refused("thesis-not-daily")
        year = round(frequency.per_year)
        delays = f"{year}:{year}:{10 * year}"
        options = THESIS_OPTIONS | vars(self)
        return Narx(inputs=("VS-2",), input_delays=delays, feedback_delays=delays, hidden=16, **options)

    def get_input_codes(self, target: str) -> tuple[str, ...]:
        return self.build_narx(Frequency.QUARTERLY).get_input_codes(target)

    def fit(self, panel: Panel, horizon: int, progress: Progress = ignore_progress) -> LaggedFit:
        return self.build_narx(panel.frequency).fit(panel, horizon, progress)

    def restore_fit(self, state: Mapping[str, Any], horizon: int | None) -> LaggedFit:
        return self.build_narx(Frequency(state["frequency"])).restore_fit(state, horizon)
