"""AR, ARX and ARMA, of the order with the least final prediction error or information criterion.

A model of order p reads the first p delays of the target and of each input. All orders are fitted
to the same rows, so that their criteria can be compared.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import least_squares
lazy from scipy.signal import lfilter

from forecasting.engine.base import Progress, ProgressEvent, Refused
from forecasting.engine.models.lagged.design import Design
from forecasting.engine.models.lagged.linear import (
    Equation,
    LinearModel,
    compute_qr_triangle,
    get_max_terms,
    select_independent_columns,
)
from forecasting.engine.options import make_choice_option, make_number_option
from forecasting.engine.periods import Floats, Ints

HIGHEST_MIXED_ORDER = 4  # a moving average stands in for the longer orders


def compute_fpe(variance: float, rows: int, terms: int) -> float:
    """Final prediction error (Akaike 1969): s² (N + p + 1) / (N - p - 1)."""
    return variance * (rows + terms + 1) / (rows - terms - 1)


def compute_aic(variance: float, rows: int, terms: int) -> float:
    """Information criterion (Akaike 1974): N ln s² + 2p."""
    return float(rows * np.log(variance) + 2 * terms)


class Candidate(NamedTuple):
    order: int
    columns: Ints
    coefficients: Floats  # a coefficient for each of `columns`, and the constant last
    shocks: Floats  # the moving average's coefficients
    predictor: Floats  # as in Equation


@dataclass(frozen=True, kw_only=True)
class Autoregression(LinearModel):
    name = "ar"

    input_delays: str = "1:4"
    feedback_delays: str = "1:8"
    criterion: str = make_choice_option("fpe", ("fpe", "aic"))
    moving_average: int = make_number_option(0, 0, 3)  # the highest order to try

    def __post_init__(self) -> None:
        super().__post_init__()
        layout = self.get_requested_layout("")
        lines = [(0, *layout.feedback_delays), layout.input_delays if layout.inputs else ()]
        if self.moving_average and (len(lines[0]) < 5 or any((np.diff(line) > 1).any() for line in lines)):
            raise Refused("moving-average-delays")

    def train_regressor(self, design: Design, progress: Progress) -> Equation:
        """Fit every order by least squares, and keep the one with the least `criterion`."""
        x, y = design.select_rows("training")
        candidates, orders = [], []
        for candidate in self._iter_candidates(x, y, design.layout.taps[0], progress):
            errors = y - x @ candidate.predictor[:-1] - candidate.predictor[-1]
            # With a floor, exact fits tie and the lowest order wins.
            variance = max(float(np.mean(errors**2)), 1e-20 * float(np.mean(y**2)), 1e-100)
            sizes = variance, len(y), len(candidate.columns) + len(candidate.shocks)
            candidates.append(candidate)
            orders.append(
                {"p": candidate.order, "q": len(candidate.shocks), "variance": variance}
                | {"fpe": compute_fpe(*sizes), "aic": compute_aic(*sizes)}
            )
        best_index = int(np.argmin([order[self.criterion] for order in orders]))
        best, columns = candidates[best_index], design.layout.columns
        names = [*(columns[column] for column in best.columns), (None, None)]
        terms = [
            {"series": series, "delay": delay, "coefficient": coefficient}
            for (series, delay), coefficient in zip(names, best.coefficients.tolist(), strict=True)
        ]
        details = {"orders": orders, "chosen": best_index, "terms": terms, "shocks": best.shocks.tolist()}
        return Equation(best.predictor, len(terms) + len(best.shocks), details)

    def _iter_candidates(self, x: Floats, y: Floats, series: Ints, progress: Progress) -> Iterator[Candidate]:
        rank = np.arange(len(series)) - np.searchsorted(series, series)
        usable = select_independent_columns(x, np.argsort(rank, kind="stable"))
        # The orders are nested, so one triangle holds the least squares of them all.
        r = compute_qr_triangle(np.column_stack([np.ones(len(y)), x[:, usable], y]))
        orders = [0, *(np.unique(rank[usable]) + 1).tolist()]
        for order in orders:
            progress(ProgressEvent("training", order / (orders[-1] + 1)))
            columns = usable[rank[usable] < order]
            size = len(columns) + 1
            coefficients = np.roll(np.linalg.solve(r[:size, :size], r[:size, -1]), -1)
            predictor = np.zeros(len(series) + 1)
            predictor[[*columns, -1]] = coefficients
            yield (candidate := Candidate(order, columns, coefficients, np.zeros(0), predictor))
            if order <= HIGHEST_MIXED_ORDER:
                free_terms = min(get_max_terms(len(y)) - len(columns), int((series == 0).sum()) - order)
                for _ in range(min(self.moving_average, free_terms)):
                    yield (candidate := _add_moving_average_term(candidate, x, y, series))


def _add_moving_average_term(start: Candidate, x: Floats, y: Floats, series: Ints) -> Candidate:
    """A(B) y = D(B) u + C(B) e, by conditional least squares (Box and Jenkins 1970).

    Past shocks are not columns of the design, so the model is written out as its predictor,
    (1 - A / C) y + (D / C) u, as far back as the delays reach.
    """

    size = len(start.coefficients)

    def compute_predictor(parameters: Floats) -> Floats:
        shocks, weights = parameters[size:], np.zeros(len(series) + 1)
        weights[[*start.columns, -1]] = parameters[:size]
        weights[: len(shocks)] += shocks
        for line in np.unique(series):
            weights[:-1][series == line] = lfilter([1], [1, *shocks], weights[:-1][series == line])
        weights[-1] /= 1 + shocks.sum()
        return weights

    def compute_residuals(parameters: Floats) -> Floats:
        # Shocks can be recovered from the past only while the roots of C stay inside the unit circle.
        if np.abs(np.roots([1, *parameters[size:]])).max() > 0.99:
            return np.full(len(y), np.inf)
        weights = compute_predictor(parameters)
        return y - x @ weights[:-1] - weights[-1]

    def compute_jacobian(parameters: Floats) -> Floats:
        changes = [compute_predictor(parameters + step) for step in 1e-7 * np.eye(len(parameters))]
        by_weight = (compute_predictor(parameters) - np.array(changes)).T / 1e-7
        return x @ by_weight[:-1] + by_weight[-1]

    solution = least_squares(
        compute_residuals,
        [*start.coefficients, *start.shocks, 0],
        compute_jacobian,
        x_scale="jac",
        max_nfev=50,
    ).x
    return Candidate(
        start.order, start.columns, solution[:size], solution[size:], compute_predictor(solution)
    )
