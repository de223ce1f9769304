"""Spatial interpolation by a perceptron and by a polynomial (Arslan, Kurt and Konak 2007).

A site is a distinct position. Both methods are evaluated by leave-one-out cross-validation over sites.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from forecasting.engine.base import Progress, ProgressEvent, Refused, ignore_progress
from forecasting.engine.evaluation.metrics import compute_rmse
from forecasting.engine.network.estimator import Network
from forecasting.engine.periods import Floats, Ints
from research.fieldwork.engine.projection import project_to_local_plane

MIN_SITES, MAX_SITES = 6, 400
MAX_DEGREE = 6
MIN_SITES_PER_TERM = 2
MIN_HIDDEN, MAX_HIDDEN = 4, 10
SITES_PER_HIDDEN_UNIT = 15
# One of two surfaces often beats the mean slightly by chance, so its RMSE must be this fraction lower.
MIN_RMSE_REDUCTION = 0.1
MIN_ASPECT_RATIO = 1e-3  # of the sites' singular values; below it they count as collinear
ROUNDING_TOLERANCE = 1e-9
SINGULAR_VALUE_CUTOFF = 1e-10  # relative, for the pseudo-inverse
TRAINING_OPTIONS = {
    "bayes": {"algorithm": "bayes", "max_epochs": 60},
    "quickprop": {"algorithm": "quickprop", "max_epochs": 500, "weight_decay": 0.001},
}

type Predictor = Callable[[Floats], Floats]
type Trainer = Callable[[Floats, Floats], tuple[int, Predictor]]


@dataclass(frozen=True)
class SurfaceFit:
    size: int  # the polynomial's degree, or the perceptron's hidden units
    predict: Predictor  # from positions, shape (n, 2) in degrees, to values, shape (n,)
    leave_one_out: Floats  # (sites,): the prediction at each site from the other sites
    rmse: float  # of `leave_one_out`
    beats_mean: bool


@dataclass(frozen=True)
class InterpolationResult:
    sites: Floats  # (sites, 2)
    site_indices: Ints  # for each input position, its row in `sites`
    values: Floats  # (sites,)
    mean_rmse: float  # leave-one-out RMSE of the mean, which is the baseline
    fits: dict[str, SurfaceFit]  # by method


def find_sites(positions: Floats) -> tuple[Floats, Ints]:
    """Deduplicate positions, and validate that they can support a surface.

    Args:
        positions: Shape (n, 2): longitude and latitude in degrees.

    Returns:
        The sites, shape (m, 2), and each position's index into them, shape (n,).

    Raises:
        Refused: m is outside MIN_SITES..MAX_SITES, or the sites are collinear.
    """
    sites, site_indices = np.unique(positions.reshape(-1, 2), axis=0, return_inverse=True)
    if len(sites) < MIN_SITES:
        raise Refused("too-few-places", places=len(sites), least=MIN_SITES)
    if len(sites) > MAX_SITES:
        raise Refused("too-many-places", places=len(sites), most=MAX_SITES)
    major_axis, minor_axis = np.linalg.svd(project_to_local_plane(sites, sites), compute_uv=False)
    if minor_axis < MIN_ASPECT_RATIO * major_axis:
        raise Refused("places-in-line")
    return sites, site_indices


def fit_surfaces(
    positions: Floats,
    values: Floats,
    hidden: int | None = None,
    algorithm: str = "bayes",
    progress: Progress = ignore_progress,
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> InterpolationResult:
    """Fit and cross-validate the "perceptron" and the "polynomial".

    Values at one site are averaged, since a duplicate would leak the held-out value. A surface beats
    the mean if its leave-one-out RMSE < (1 - MIN_RMSE_REDUCTION) times that of the mean.

    Args:
        positions: Shape (n, 2): longitude and latitude in degrees.
        values: Shape (n,), in the parameter's unit, which is also that of the predictions and errors.
        hidden: The perceptron's hidden units. By default they follow from the number of sites.
        algorithm: A key of TRAINING_OPTIONS.
        progress: Called before each fold of the perceptron.
        bounds: The minimum and maximum to which predictions are clipped.

    Raises:
        Refused: As `find_sites` does, or all sites have the same value.
    """
    sites, site_indices = find_sites(positions)
    values = np.bincount(site_indices, values) / np.bincount(site_indices)
    if np.allclose(values, values[0], rtol=ROUNDING_TOLERANCE, atol=0):
        raise Refused("values-all-equal")
    points, site_count = project_to_local_plane(sites, sites), len(sites)
    mean_rmse = compute_rmse(values, (values.sum() - values) / (site_count - 1))
    hidden = hidden or int(np.clip(site_count // SITES_PER_HIDDEN_UNIT, MIN_HIDDEN, MAX_HIDDEN))

    def fit_and_validate(train: Trainer, report_progress: Progress) -> SurfaceFit:
        leave_one_out = np.empty(site_count)
        for index, training_mask in enumerate(~np.eye(site_count, dtype=bool)):
            report_progress(ProgressEvent("backtesting", index / site_count))
            _size, predict_fold = train(points[training_mask], values[training_mask])
            leave_one_out[index] = predict_fold(points[[index]])[0]
        np.clip(leave_one_out, *bounds, out=leave_one_out)
        size, predict = train(points, values)
        rmse = compute_rmse(values, leave_one_out)
        return SurfaceFit(
            size=size,
            predict=lambda query: predict(project_to_local_plane(query, sites)).clip(*bounds),
            leave_one_out=leave_one_out,
            rmse=rmse,
            beats_mean=rmse < (1 - MIN_RMSE_REDUCTION) * mean_rmse,
        )

    fits = {
        "perceptron": fit_and_validate(partial(_fit_perceptron, hidden, algorithm), progress),
        "polynomial": fit_and_validate(_fit_polynomial, ignore_progress),
    }
    return InterpolationResult(sites, site_indices, values, mean_rmse, fits)


def _fit_perceptron(hidden: int, algorithm: str, points: Floats, values: Floats) -> tuple[int, Predictor]:
    # The network's scaling works on each input separately, which would change the sites' aspect ratio.
    network = Network(hidden=hidden, activation="tanh", scaling=None, **TRAINING_OPTIONS[algorithm])
    mean, deviation = values.mean(), values.std() or 1
    network.fit(points, (values - mean) / deviation)
    return hidden, lambda query: mean + deviation * network.predict(query)


def _fit_polynomial(points: Floats, values: Floats) -> tuple[int, Predictor]:
    """Select the degree that minimizes PRESS = sum((e / (1 - leverage))²) (Allen 1974)."""
    candidates: list[tuple[float, int, Floats]] = []
    for degree in range(1, MAX_DEGREE + 1):
        design = _build_design_matrix(points, degree)
        if candidates and MIN_SITES_PER_TERM * design.shape[1] > len(points):
            break
        inverse = np.linalg.pinv(design, rcond=SINGULAR_VALUE_CUTOFF)
        coefficients, leverage = inverse @ values, np.einsum("ij,ji->i", design, inverse)
        residuals = values - design @ coefficients
        press = np.sum((residuals / np.maximum(1 - leverage, ROUNDING_TOLERANCE)) ** 2)
        candidates.append((press, degree, coefficients))
    _, best_degree, best_coefficients = min(candidates)
    return best_degree, lambda query: _build_design_matrix(query, best_degree) @ best_coefficients


def _build_design_matrix(points: Floats, degree: int) -> Floats:
    """Return a column x^i y^j for each i + j <= `degree`."""
    powers = np.arange(degree + 1)
    terms: np.ndarray = np.polynomial.polynomial.polyvander2d(points[:, 0], points[:, 1], (degree, degree))
    return terms[:, np.add.outer(powers, powers).ravel() <= degree]
