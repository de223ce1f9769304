"""Multiple regression on delayed values, keeping the terms that are significant."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import stdtr

from forecasting.engine.base import Progress
from forecasting.engine.models.lagged.design import Design
from forecasting.engine.models.lagged.linear import (
    Equation,
    LinearModel,
    compute_qr_triangle,
    select_independent_columns,
)
from forecasting.engine.options import make_number_option
from forecasting.engine.periods import Floats


@dataclass(frozen=True, kw_only=True)
class Regression(LinearModel):
    name = "regression"

    inputs: tuple[str, ...] = ("T",)
    input_delays: str = "1:2"
    significance: float = make_number_option(0.05, 0.0001, 1)

    def train_regressor(self, design: Design, progress: Progress) -> Equation:
        """Backward elimination: drop the term with the largest p until all are significant."""
        x, y = design.select_rows("training")
        names = design.layout.columns
        tested = np.sort(select_independent_columns(x, np.argsort(design.layout.taps[1], kind="stable")))
        squares = _LeastSquares(x[:, tested], y)
        remaining, dropped = list(range(len(tested))), []
        while True:
            table = squares.compute_statistics(remaining)
            if not remaining or table[:-1, 3].max() <= self.significance:
                break
            weakest = int(table[:-1, 3].argmax())
            dropped.append([*names[tested[remaining.pop(weakest)]], float(table[weakest, 3])])
        coefficients = np.zeros(x.shape[1] + 1)
        coefficients[[*tested[remaining], -1]] = table[:, 0]
        terms = [
            dict(zip(("series", "delay", "coefficient", "error", "t", "p"), (*name, *row), strict=True))
            for name, row in zip(
                [*(names[c] for c in tested[remaining]), (None, None)], table.tolist(), strict=True
            )
        ]
        details = {"terms": terms, "dropped": dropped, "untested": len(names) - len(tested), "rows": len(y)}
        return Equation(coefficients, len(terms), details)


class _LeastSquares:
    """Any subset of the columns is fitted from the triangle of one QR decomposition, not from the rows."""

    def __init__(self, x: Floats, y: Floats) -> None:
        self.rows = len(y)
        self.triangle = compute_qr_triangle(np.column_stack([x, np.ones(len(y)), y]))

    def compute_statistics(self, columns: list[int]) -> Floats:
        """Coefficient, standard error, t and two-sided p of each column, and last of the constant."""

        r = compute_qr_triangle(self.triangle[:, [*columns, -2, -1]])
        inverse, freedom = np.linalg.inv(r[:-1, :-1]), self.rows - len(columns) - 1
        coefficients = inverse @ r[:-1, -1]
        # The floor keeps t finite, and rounding insignificant, when the fit is exact.
        noise = max(abs(r[-1, -1]), 1e-12 * float(np.linalg.norm(r[:, -1])), 1e-100) / np.sqrt(freedom)
        errors = noise * np.linalg.norm(inverse, axis=1)
        t = coefficients / errors
        return np.column_stack([coefficients, errors, t, 2 * stdtr(freedom, -np.abs(t))])
