"""What can be chosen about a network and its training."""

from dataclasses import dataclass

from forecasting.engine.base import Refused
from forecasting.engine.network.activations import ACTIVATIONS
from forecasting.engine.options import check_options, make_choice_option, make_number_option

ALGORITHMS = ("lm", "bayes", "scg", "rprop", "quickprop", "backprop", "elm")
MAX_SYSTEM_SIZE = 4000  # unknowns; one such matrix takes 128 MB


def check_system_size(rows: int, weights: int) -> None:
    """Levenberg-Marquardt solves for the rows or for the weights, whichever are fewer."""
    if min(rows, weights) > MAX_SYSTEM_SIZE:
        raise Refused("too-large-for-lm", rows=rows, weights=weights, most=MAX_SYSTEM_SIZE)


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    hidden: int = make_number_option(10, 1, 200)
    activation: str = make_choice_option("sigmoid", ACTIVATIONS)
    slope: float = make_number_option(1.0, 0.001, 100)
    algorithm: str = make_choice_option("lm", ALGORITHMS)
    max_epochs: int = make_number_option(1000, 1, 100_000)
    early_stopping: bool = True
    weight_decay: float = make_number_option(
        0.0, 0, 1e9
    )  # times the squared weights, added to the sum of squared errors
    learning_rate: float = make_number_option(0.1, 1e-6, 10)  # backpropagation and Quickprop
    momentum: float = make_number_option(0.9, 0, 0.999)  # backpropagation
    seed: int = make_number_option(0, 0, 10**9)

    def __post_init__(self) -> None:
        check_options(self)
        if ACTIVATIONS[self.activation].derivative is None and self.algorithm != "elm":
            raise Refused("no-derivative", activation=self.activation, algorithm=self.algorithm)

    @property
    def patience(self) -> int:
        """Epochs without a better validation error that end the training. Gradient steps are far smaller."""
        return 6 if self.algorithm == "lm" else 50
