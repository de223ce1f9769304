"""Exponentially decayed sums, without a Python loop over steps."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecasting.engine.periods import Floats

# Within a chunk the weights span 2**500, which leaves float64 room for any physical value.
CHUNK_HALF_LIVES = 500
MAX_CHUNK_SIZE = 8192  # steps; bounds the cached weights


@lru_cache(maxsize=64)
def _build_chunk_weights(half_life: float) -> tuple[Floats, Floats]:
    """Return 2**(t / half_life) and its reciprocal, for the steps t of one chunk, from 1."""
    chunk_size = int(np.clip(CHUNK_HALF_LIVES * half_life, 1, MAX_CHUNK_SIZE))
    growth = np.exp2(np.arange(1, chunk_size + 1) / half_life)
    return growth, 1 / growth


def compute_decayed_sum(
    values: NDArray[Any], half_life: float, first: int = 0, axis: int = -1
) -> NDArray[Any]:
    """Return s[t] = values[t] + 2**(-1 / half_life) * s[t - 1] along `axis`, for t from `first` on.

    `values` must be finite, and `half_life` is in steps. A step before `first` costs only a dot product.
    """
    values = values.swapaxes(axis, -1)
    growth, decay = _build_chunk_weights(half_life)
    chunk_size, carry = len(growth), 0.0
    # Earlier steps than CHUNK_HALF_LIVES half-lives add nothing in float64.
    for start in range(max(first - int(CHUNK_HALF_LIVES * half_life), 0), first, chunk_size):
        size = min(chunk_size, first - start)
        carry = (carry + values[..., start : start + size] @ growth[:size]) * decay[size - 1]
    values = values[..., first:]
    sums = np.empty_like(values, np.result_type(values, np.float64))
    for start in range(0, values.shape[-1], chunk_size):
        chunk = sums[..., start : start + chunk_size]
        size = chunk.shape[-1]
        np.multiply(values[..., start : start + size], growth[:size], out=chunk)
        chunk[..., 0] += carry
        np.cumsum(chunk, axis=-1, out=chunk)
        chunk *= decay[:size]
        carry = chunk[..., -1]
    return sums.swapaxes(axis, -1)
