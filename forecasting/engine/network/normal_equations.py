"""The damped Gauss-Newton step, solved in whichever space is smaller: the rows' or the weights'.

Matrices are symmetric and in LAPACK's column order, and only their lower triangle counts.
"""

from collections.abc import Iterator

import numpy as np
lazy from scipy.linalg.blas import dsymv, dsyrk
lazy from scipy.linalg.lapack import dposv, dpotrf, dtrtri

from forecasting.engine.network.perceptron import Jacobian, LeastSquaresProblem, Point
from forecasting.engine.network.settings import check_system_size
from forecasting.engine.periods import Floats, Ints

MAX_PAIRED_INPUTS = 128
BLOCK_VALUES = 2**18  # in one block of rows
MAX_CACHED_VALUES = 2**24  # up to this many products of inputs are kept from one epoch to the next


class RowSpace:
    """step = J'(JJ' + mu I)^-1 e, where JJ' = (D'D) * (XX') + H'H elementwise."""

    def __init__(self, problem: LeastSquaresProblem) -> None:
        self.problem = problem
        self.gram = dsyrk(1.0, problem.x.T, trans=True, lower=True)

    def linearize_at(self, point: Point) -> None:
        """Form JJ' at `point`, for the other methods."""
        self.point = point
        self.jacobian = _, d, h = self.problem.compute_jacobian(point)
        inner = dsyrk(1.0, d.T, lower=True)
        inner *= self.gram
        self.matrix = dsyrk(1.0, h.T, 1.0, inner, lower=True, overwrite_c=True)

    def compute_squared_gradient(self) -> float:
        if self.problem.decay:
            descent = self.problem.compute_descent(self.point, self.jacobian)
            return float(descent @ descent)
        return float(dsymv(1.0, self.matrix, self.point.errors, lower=True).dot(self.point.errors))

    def solve_step(self, mu: float) -> Floats | None:
        """The change of the weights at damping `mu`, or None where the system is indefinite."""
        decay, weights, errors = self.problem.decay, self.point.weights, self.point.errors
        shrink = decay / (decay + mu)
        if decay:
            errors = errors + shrink * self.jacobian.multiply_vector(weights)
        solution = solve_damped(self.matrix, decay + mu, errors)
        if solution is None:
            return None
        step = self.jacobian.multiply_transposed(solution)
        return step - shrink * weights if decay else step


class ColumnSpace:
    """step = (J'J + mu I)^-1 J'e, with J'J summed over blocks of rows."""

    def __init__(self, problem: LeastSquaresProblem) -> None:
        self.problem = problem

    def linearize_at(self, point: Point) -> None:
        """Form J'J and J'e at `point`, for the other methods."""
        jacobian = self.problem.compute_jacobian(point)
        self.matrix = self._compute_gram(jacobian, np.zeros((len(point.weights),) * 2, order="F"))
        self.descent = self.problem.compute_descent(point, jacobian)

    def compute_squared_gradient(self) -> float:
        return float(self.descent @ self.descent)

    def solve_step(self, mu: float) -> Floats | None:
        return solve_damped(self.matrix, self.problem.decay + mu, self.descent)

    def _compute_gram(self, jacobian: Jacobian, matrix: Floats) -> Floats:
        x, d, h = jacobian
        for block in _split_rows(len(x), len(matrix)):
            inner = d.T[block, :, None] * x[block, None]
            rows = np.hstack((inner.reshape(len(inner), -1), h.T[block]))
            matrix = dsyrk(1.0, rows.T, 1.0, matrix, lower=True, overwrite_c=True)
        return matrix


class PairedColumnSpace(ColumnSpace):
    """The same in half the work, where the inputs are few enough to hold their products.

    The entry for weights (j, a) and (k, b) is the sum of d_j d_k x_a x_b. It is symmetric in the units
    and in the inputs, so only distinct pairs of each are multiplied.
    """

    def __init__(self, problem: LeastSquaresProblem) -> None:
        super().__init__(problem)
        rows, inputs = problem.x.shape
        pairs = inputs * (inputs + 1) // 2
        self.blocks = _split_rows(rows, max(pairs, problem.net.hidden**2))
        self.cached_pairs = list(self._iter_input_pairs()) if rows * pairs <= MAX_CACHED_VALUES else None
        self.input_pair, self.unit_pair = _index_pairs(inputs), _index_pairs(problem.net.hidden)

    def _iter_input_pairs(self) -> Iterator[Floats]:
        return (_multiply_pairs(self.problem.x[block].T.copy()) for block in self.blocks)

    def _compute_gram(self, jacobian: Jacobian, matrix: Floats) -> Floats:
        x, d, h = jacobian
        units, inputs = len(d), x.shape[1]
        inner = np.zeros((self.unit_pair[-1, -1] + 1, self.input_pair[-1, -1] + 1))
        cross = np.zeros(((units + 1) * units, inputs))
        for block, input_pairs in zip(
            self.blocks, self.cached_pairs or self._iter_input_pairs(), strict=True
        ):
            inner += _multiply_pairs(d[:, block]) @ input_pairs.T
            cross += (h[:, None, block] * d[:, block]).reshape(len(cross), -1) @ x[block]
        cut = units * inputs
        by_input = inner.take(self.input_pair, axis=1)
        for unit, pairs in enumerate(self.unit_pair):
            first = unit * inputs
            matrix[first:cut, first : first + inputs] = by_input[pairs[unit:]].reshape(-1, inputs)
        matrix[cut:, :cut] = cross.reshape(units + 1, cut)
        matrix[cut:, cut:] = h @ h.T
        return matrix


def select_space(problem: LeastSquaresProblem, weights: int) -> RowSpace | ColumnSpace:
    """The solver with the smaller system, for `problem` with so many `weights`."""
    rows, inputs = problem.x.shape
    check_system_size(rows, weights)
    if rows <= weights:
        return RowSpace(problem)
    # Forming the products costs more than it saves where one layer is far wider than the other.
    is_pairing_faster = problem.net.hidden / 4 <= inputs <= min(7 * problem.net.hidden, MAX_PAIRED_INPUTS)
    return PairedColumnSpace(problem) if is_pairing_faster else ColumnSpace(problem)


def _split_rows(rows: int, width: int) -> list[slice]:
    size = min(max(BLOCK_VALUES // width, 128), 1024)
    return [slice(start, start + size) for start in range(0, rows, size)]


def solve_damped(matrix: Floats, damping: float, right: Floats) -> Floats | None:
    """(matrix + damping I)^-1 right, or None where rounding leaves that sum indefinite."""
    _, solution, failed = dposv(_add_damping(matrix, damping), right, lower=True, overwrite_a=True)
    return None if failed else solution


def count_effective_weights(matrix: Floats, decay: float) -> float | None:
    """MacKay's gamma, the sum of s / (s + decay) over the eigenvalues s, which JJ' and J'J share."""
    factor, failed = dpotrf(_add_damping(matrix, decay), lower=True, overwrite_a=True)
    if failed:
        return None
    inverse = dtrtri(factor, lower=True, overwrite_c=True)[0].ravel("K")
    return len(matrix) - decay * float(inverse @ inverse)


def _add_damping(matrix: Floats, damping: float) -> Floats:
    damped = matrix.copy("F")
    diagonal = damped.ravel("F")[:: len(matrix) + 1]
    diagonal += damping
    return damped


def _multiply_pairs(rows: Floats) -> Floats:
    """rows[a] * rows[b] for each b <= a, in the order of `_index_pairs`."""
    products = np.empty((len(rows) * (len(rows) + 1) // 2, rows.shape[1]))
    for a, row in enumerate(rows):
        first = a * (a + 1) // 2
        np.multiply(row, rows[: a + 1], out=products[first : first + a + 1])
    return products


def _index_pairs(size: int) -> Ints:
    index = np.arange(size)
    larger = np.maximum.outer(index, index)
    return larger * (larger + 1) // 2 + np.minimum.outer(index, index)
