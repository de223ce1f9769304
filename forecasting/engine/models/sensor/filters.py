"""Causal filters along the last axis of an array, in which a gap is NaN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecasting.engine.decay import compute_decayed_sum

type Floats = NDArray[np.floating[Any]]  # designs are float32
type Ints = NDArray[np.int64]


def compute_decayed_sum_at(values: NDArray[Any], half_life: float, indices: Ints) -> NDArray[Any]:
    """Return `compute_decayed_sum` of `values` (steps,) at `indices`, at less cost where those are late."""
    first = int(indices.min())
    return compute_decayed_sum(values[: indices.max() + 1], half_life, first)[indices - first]


def compute_ewma(
    values: Floats, half_life: float, prior: Floats | float = 0.0, prior_weight: float = 1e-9
) -> Floats:
    """Return the exponentially weighted mean of `values` (..., steps), with `half_life` in steps.

    `prior` counts as `prior_weight` current observations, so the mean tends to it during a gap.
    """
    is_observed = np.isfinite(values)
    sums = compute_decayed_sum(np.where(is_observed, values, 0), half_life)
    return (sums + prior_weight * prior) / (compute_decayed_sum(is_observed, half_life) + prior_weight)


def compute_complete_ewma(values: Floats, half_life: float, indices: Ints) -> Floats:
    """Return at `indices` the EWMA of `values` (steps,) with no gaps, started at values[0]."""
    gain = 1 - 2 ** (-1 / half_life)
    return values[0] + gain * compute_decayed_sum_at(values - values[0], half_life, indices)


def fill_forward(values: Floats) -> tuple[Floats, Ints]:
    """Return each step's latest observation and its age in steps; NaN before the first. All (steps,)."""
    steps = np.arange(len(values))
    latest = np.maximum.accumulate(steps * np.isfinite(values))
    return values[latest], steps - latest


def shift_series(values: Floats, lag: int, fill_value: float = np.nan) -> Floats:
    """Return `values` (steps,) delayed by `lag` steps."""
    return np.concatenate([np.full(lag, fill_value), values])[: len(values)]


def fill_gaps(values: Floats, fill_value: Floats | float = 0.0) -> Floats:
    """Replace NaN by `fill_value`."""
    return np.where(np.isnan(values), fill_value, values)


def slice_with_padding(values: Floats, first: int, stop: int) -> Floats:
    """Return values[first:stop] of a vector, with NaN at indices outside it (negative ones included)."""
    result = np.full(max(stop - first, 0), np.nan)
    inside = values[max(first, 0) : max(stop, 0)]
    result[max(-first, 0) :][: len(inside)] = inside
    return result


def build_harmonic_basis(steps: Ints, period: float, harmonic_count: int) -> Floats:
    """Return cosines, then sines, of 2 pi k steps / period for k from 1; (steps, 2 * harmonic_count)."""
    first = np.exp(2j * np.pi / period * steps)
    harmonics = np.cumprod(np.broadcast_to(first[:, None], (len(steps), harmonic_count)), axis=1)
    return np.concatenate([harmonics.real, harmonics.imag], axis=1)
