"""A panel, filtered once, from which the features of any origin are read without seeing past it."""

import numpy as np

from forecasting.engine.evaluation.metrics import ROUNDING_TOLERANCE
from forecasting.engine.models.auto.feature_batch import FeatureBatch, OriginIndexer
from forecasting.engine.models.auto.filtered_series import FilteredSeries
from forecasting.engine.models.auto.kalman import DEFAULT_FILTER, FILTER_BANK
from forecasting.engine.models.auto.smoothing import SeasonalEwma, Smoothing
from forecasting.engine.models.auto.time_grid import TimeGrid
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Bools, Floats, Ints
from forecasting.engine.transform import Transform

# Every constant below is empirical.
MIN_VALUES, MIN_ROWS = 8, 4  # of the panel and of the grid, before a station is forecast
INPUTS = {"T": Transform(), "BOD5": Transform(1.0), "Q": Transform(0.01)}

# The delay lines.
TAP_HALF_LIVES = {"season": 0.25, "year": 1, "years": 3}  # in years
TAP_PRIOR_WEIGHT, TAP_PRIOR_WEIGHT_PER_YEAR = 0.5, 2
LEVEL_SMOOTHING = Smoothing(half_life=2)
INPUT_SMOOTHING = Smoothing(half_life=1, prior_weight=2.5)
SEASONAL_TAPS = {
    "seasons/usual": Smoothing(half_life=10, prior_weight=3, width=0.02),
    "seasons/lately": Smoothing(half_life=1.5, prior_weight=2, width=0.08),
}

# The coupling of two series of innovations.
COUPLING_SMOOTHING = Smoothing(half_life=8, prior_weight=10)
MAX_COUPLED_INNOVATION = 2.5
INNOVATION_VARIANCE = 1.3  # turns the mean product of clipped innovations into about a correlation
NETWORK_PRIOR_STATIONS = 2  # stations with an innovation of 0 that join the network's mean
NETWORK_VARIANCE_SMOOTHING = Smoothing(half_life=8)
MIN_NETWORK_VARIANCE = 0.1

# The size of the error.
SAMPLING_SMOOTHING = Smoothing(half_life=3, prior_weight=0.1)
SEASONAL_SIZE_SMOOTHING = Smoothing(half_life=8, prior_weight=3, width=0.07)
SIZE_SMOOTHING = {
    "spread/months": Smoothing(half_life=0.2, prior_weight=1.5),
    "spread/year": Smoothing(half_life=1, prior_weight=3),
}
LONG_SIZE_SMOOTHING, NETWORK_SIZE_SMOOTHING = Smoothing(half_life=15), Smoothing(half_life=0.5)
NETWORK_SIZE_PRIOR_STATIONS = 3
MIN_SEASONAL_SIZE, MIN_LONG_SIZE = 0.02, 0.01  # added to a ratio before its logarithm
UNSAMPLED_DECAY = 5  # the feature is exp(-this * sampling rate)
SHORT_RECORD_VALUES = 3  # the short-record factor is 1 / sqrt(1 + values / this)
MATURE_RECORD_FACTOR = 0.2  # the short-record factor from which a case has its full weight
AVERAGING_EXPONENT = 0.35  # the error of a mean of n months falls as n^-this
# The weight of each feature in the logarithm of the error's size, before any training.
NOISE_WEIGHTS = {"spread/season": 0.7, "spread/year": 0.3, "spread/unsampled": 0.3, "spread/youth": 0.3}


class FeatureBuilder:
    """Filters the target and the inputs of `panel`. Its arrays are rows of `grid` by stations."""

    def __init__(self, panel: Panel, transform: Transform) -> None:
        self.panel, self.transform, self.grid = panel, transform, TimeGrid(panel)
        grid, source = self.grid, self.grid.source
        series = _clip_initial_outliers(transform.transform_values(source.y))
        self.target = target = FilteredSeries(grid, series, FILTER_BANK)
        self.inputs = {
            code: FilteredSeries(
                grid, input_transform.transform_values(source.values[code]), [DEFAULT_FILTER]
            )
            for code, input_transform in INPUTS.items()
            if code != panel.target and code in source.values
        }

        innovations, is_observed = target.innovations, np.isfinite(target.innovations)
        self.first_origins = panel.start + _find_nth_row(np.isfinite(panel.y), MIN_VALUES)
        self.first_rows = _find_nth_row(is_observed, MIN_ROWS)
        self.effective_count = target.reliability.cumsum(axis=0)
        self.lowest, self.highest = (extreme.accumulate(series) for extreme in (np.fmin, np.fmax))
        # Exclude a station from the pooled mean until its first MIN_VALUES values are clipped.
        counts = np.isfinite(source.y).cumsum(axis=0)
        pooled = np.where(counts >= MIN_VALUES, innovations, np.nan)
        self.taps = self._compute_taps(_compute_network_innovations(pooled, grid.per_year))
        self.volatility = self._compute_volatility(pooled)
        self.sampling = SeasonalEwma(is_observed.astype(float), grid.per_year, SAMPLING_SMOOTHING)
        self.seasonal_size = SeasonalEwma(np.abs(innovations) - 1, grid.per_year, SEASONAL_SIZE_SMOOTHING)
        self.seasonal_taps = {
            name: SeasonalEwma(innovations, grid.per_year, smoothing)
            for name, smoothing in SEASONAL_TAPS.items()
        }

    def build_batch(self, columns: Ints, origins: Ints, horizon: int) -> FeatureBatch:
        """The features of station `columns[i]` at period `origins[i]`, for `horizon` leads."""
        indexer = OriginIndexer(self.target, self.sampling, columns, origins, horizon)
        scale, lowest, highest = map(indexer.get_at_origin, (self.target.scale, self.lowest, self.highest))
        base = self.target.forecast_values(columns, origins, indexer.offsets)
        # The harmonics are unconstrained in seasons that were never sampled.
        base = indexer.average_to_leads(np.clip(base, lowest - scale, highest + scale))
        idle_years = (indexer.complete_rows - indexer.rows)[:, None] / self.grid.per_year
        features = {
            name: indexer.get_at_origin(tap) * np.exp2(-idle_years) for name, tap in self.taps.items()
        }
        features |= {name: indexer.get_seasonal_means(tap)[1] for name, tap in self.seasonal_taps.items()}

        origin_size, lead_size = indexer.get_seasonal_means(self.seasonal_size)
        short_record_factor = 1 / np.sqrt(
            1 + indexer.get_at_origin(self.effective_count) / SHORT_RECORD_VALUES
        )
        unsampled = np.exp(-UNSAMPLED_DECAY * indexer.sampling_rate).reshape(len(columns), -1)
        spread = {name: indexer.get_at_origin(values) for name, values in self.volatility.items()} | {
            "spread/season": np.log(1 + MIN_SEASONAL_SIZE + lead_size),
            "spread/this season": np.log(1 + MIN_SEASONAL_SIZE + origin_size),
            "spread/unsampled": indexer.average_to_leads(unsampled),
            "spread/youth": short_record_factor,
            "spread/zero": np.exp(-np.abs(base) / scale),
        }
        noise = np.exp(sum(weight * spread[name] for name, weight in NOISE_WEIGHTS.items()))
        has_varied = highest - lowest > ROUNDING_TOLERANCE * np.abs(highest)
        return FeatureBatch(
            base=np.nan_to_num(base),
            scale=scale,
            highest=highest,
            noise=noise / np.maximum(indexer.sampling_rate.sum(axis=2), 1) ** AVERAGING_EXPONENT,
            has_history=(origins >= self.first_origins[columns])
            & (indexer.complete_rows >= self.first_rows[columns]),
            maturity=np.minimum(1, (MATURE_RECORD_FACTOR / short_record_factor) ** 2) * has_varied,
            features=features,
            spread=spread,
        )

    def _compute_taps(self, network_innovations: Floats) -> dict[str, Floats]:
        """Delay lines as weighted means of the innovations: the station's, the network's and the inputs'."""
        target, per_year = self.target, self.grid.per_year
        taps = {}
        for name, half_life in TAP_HALF_LIVES.items():
            smoothing = Smoothing(half_life, TAP_PRIOR_WEIGHT + TAP_PRIOR_WEIGHT_PER_YEAR * half_life)
            taps[f"delays/{name}"] = smoothing.compute_mean(target.innovations, per_year)
            network_mean = Smoothing(half_life, prior_weight=1).compute_mean(network_innovations, per_year)
            taps[f"network/{name}"] = network_mean * (1 + half_life)
        level = target.states[..., 0]
        taps["delays/level"] = (
            LEVEL_SMOOTHING.compute_mean(level, per_year, target.reliability) - level
        ) / target.scale
        for code, series in self.inputs.items():
            tap = INPUT_SMOOTHING.compute_mean(series.innovations, per_year)
            taps[f"inputs/{code}"] = tap
            taps[f"inputs/{code} coupled"] = (
                2 * tap * _compute_coupling(target.innovations, series.innovations, per_year)
            )
        return taps

    def _compute_volatility(self, pooled: Floats) -> dict[str, Floats]:
        """The errors' size over other spans than the scale's, as logarithms of ratios to the scale."""
        target, per_year = self.target, self.grid.per_year
        size = np.abs(target.innovations)
        station_counts = np.isfinite(pooled).sum(axis=1) + NETWORK_SIZE_PRIOR_STATIONS
        network_size = NETWORK_SIZE_SMOOTHING.compute_mean(
            np.nansum(np.abs(pooled) - 1, axis=1) / station_counts, per_year
        )
        long_size = LONG_SIZE_SMOOTHING.compute_mean(size * target.scale, per_year, target.reliability)
        return {
            **{
                name: np.log1p(smoothing.compute_mean(size - 1, per_year))
                for name, smoothing in SIZE_SMOOTHING.items()
            },
            "spread/decades": np.log(long_size / target.scale + MIN_LONG_SIZE),
            "spread/network": np.broadcast_to(network_size[:, None], size.shape),
        }


def _clip_initial_outliers(series: Floats) -> Floats:
    """Clip an outlier among each station's first MIN_VALUES values, before the filter can detect one."""
    clipped = series.copy()
    for column in clipped.T:
        first = np.flatnonzero(np.isfinite(column))[:MIN_VALUES]
        if len(first) == MIN_VALUES:
            low, high = np.sort(column[first])[[1, -2]]
            column[first] = np.clip(column[first], low - 2 * (high - low), high + 2 * (high - low))
    return clipped


def _find_nth_row(is_observed: Bools, count: int) -> Floats:
    """For each station, the row of its `count`-th value, or infinity."""
    reached = is_observed.cumsum(axis=0, dtype=np.int32) >= count
    return np.where(reached[-1], reached.argmax(axis=0), np.inf)


def _compute_coupling(first: Floats, second: Floats, per_year: int) -> Floats:
    """About the running correlation of two series of innovations."""
    first, second = (
        np.clip(values, -MAX_COUPLED_INNOVATION, MAX_COUPLED_INNOVATION) for values in (first, second)
    )
    return COUPLING_SMOOTHING.compute_mean(first * second, per_year) / INNOVATION_VARIANCE


def _compute_network_innovations(innovations: Floats, per_year: int) -> Floats:
    """The other stations' mean innovation, times each station's running slope on it, shrunk toward 1."""
    is_observed = np.isfinite(innovations)
    filled = np.where(is_observed, innovations, 0)
    counts = is_observed.sum(axis=1, keepdims=True) - is_observed + NETWORK_PRIOR_STATIONS
    others = (filled.sum(axis=1, keepdims=True) - filled) / counts
    covariance = COUPLING_SMOOTHING.compute_mean(
        (filled - others) * np.where(is_observed, others, np.nan), per_year
    )
    variance = NETWORK_VARIANCE_SMOOTHING.compute_mean(others**2, per_year) + MIN_NETWORK_VARIANCE
    return others * np.clip(1 + covariance / variance, 0, 2)
