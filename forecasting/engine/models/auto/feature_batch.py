"""The features of a batch of cases, and the indexing that reads them at each origin."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from forecasting.engine.models.auto.filtered_series import FilteredSeries
from forecasting.engine.models.auto.smoothing import SeasonalEwma
from forecasting.engine.periods import Bools, Floats, Ints

type Singles = NDArray[np.float32]

# Empirical.
MAX_FEATURE = 8
MIN_MONTH_WEIGHT = 0.02  # in a quarter's mean, for a month that is never sampled


class OriginIndexer:
    """Looks up what was known at the origins of some cases. Results are cases by leads, or by 1."""

    def __init__(
        self, target: FilteredSeries, sampling: SeasonalEwma, columns: Ints, origins: Ints, horizon: int
    ) -> None:
        grid = target.grid
        self.columns, self.origins, self.horizon = columns, origins, horizon
        self.complete_rows = grid.get_last_complete_rows(origins)
        self.rows = target.clip_rows(self.complete_rows)
        self.offsets = np.arange(1, horizon * grid.per_period + 1)
        distinct, inverse = np.unique(origins, return_inverse=True)
        periods = grid.get_last_source_periods(distinct) + np.append(0, self.offsets)
        self._seasons = (grid.get_rows(periods) % grid.per_year)[inverse]
        # Cases by leads by the source's periods in a lead: the share of recent years with a value.
        self.sampling_rate = self._get_seasons(sampling)[:, 1:].reshape(len(columns), horizon, -1)
        # A quarter's value is the mean of the months that are sampled, which may not be all three.
        weights = self.sampling_rate + MIN_MONTH_WEIGHT
        self._weights = weights / weights.sum(axis=2, keepdims=True)

    def get_at_origin(self, values: Floats) -> Floats:
        """From rows by stations to cases by 1."""
        return values[self.rows, self.columns][:, None]

    def get_seasonal_means(self, means: SeasonalEwma) -> tuple[Floats, Floats]:
        """The mean of each origin's season (cases by 1), and of its leads' seasons (cases by leads)."""
        values = self._get_seasons(means)
        return values[:, :1], self.average_to_leads(values[:, 1:])

    def average_to_leads(self, values: Floats) -> Floats:
        """From cases by `offsets` to cases by leads."""
        if len(self.offsets) == self.horizon:
            return values
        return np.einsum("clp,clp->cl", values.reshape(self._weights.shape), self._weights)

    def _get_seasons(self, means: SeasonalEwma) -> Floats:
        return np.take_along_axis(means.get_means(self.rows, self.columns), self._seasons, axis=1)


@dataclass
class FeatureBatch:
    """Arrays are cases by leads, or by 1 where all leads share a value.

    The network corrects `base` and the error scale model corrects `noise`, so with no training these
    two are the forecast. Features are in units of `scale` and are named "group/feature".
    """

    base: Floats
    scale: Floats
    noise: Floats  # the expected absolute error, in scales
    highest: Floats  # the highest value on record
    has_history: Bools  # for each case, whether it has enough values
    maturity: Floats  # from 0 to 1: low in a record's first years, and 0 while it has never varied
    features: dict[str, Floats] = field(default_factory=dict)
    spread: dict[str, Floats] = field(default_factory=dict)  # the features of the error scale model

    def stack_features(self, features: dict[str, Floats], names: list[str]) -> Singles:
        """Leads by `names` by cases. A name that `features` lacks is zero."""
        table = np.zeros((self.base.shape[1], len(names), len(self.base)), np.float32)
        for index, name in enumerate(names):
            if name in features:
                table[:, index] = features[name].T
        return np.clip(table, -MAX_FEATURE, MAX_FEATURE, out=table)
