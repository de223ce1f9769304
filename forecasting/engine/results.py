"""A station's forecast together with the evidence for it."""

from dataclasses import dataclass

import numpy as np

from forecasting.engine.base import FitSummary, Fitted, Message, Prediction
from forecasting.engine.explanation import Explanation
from forecasting.engine.periods import Bools, Floats, Ints


@dataclass(frozen=True)
class Backtest:
    """One station's forecasts from past origins, each made from what was known then."""

    origins: Ints
    observed: Floats  # origins by leads, NaN where nothing was measured
    model: Prediction
    baseline: Prediction  # the seasonal average or, on hours, the last day, from the same origins
    notes: tuple[Message, ...] = ()  # how the fits at past dates differed from the latest

    @property
    def targets(self) -> Ints:
        """The period that each origin and lead points at."""
        return self.origins[:, None] + np.arange(1, self.observed.shape[1] + 1)


@dataclass(frozen=True)
class SkillAssessment:
    """The result of comparing a model's backtest with the baseline's."""

    # "better", "unproven", "similar", "worse", "constant", "too-little-evidence" or "baseline"
    code: str
    periods: int  # distinct unseen periods that were scored
    ratio: float | None  # RMSE over the baseline's
    leads: tuple[int, ...] = ()  # the leads, from 1, that were tested; the code applies to these only


@dataclass(frozen=True)
class StationForecast:
    """What a fit gives for one station and origin."""

    station: str
    origin: int  # lead 1 is the period after it
    mean: Floats  # by lead
    quantiles: Floats  # leads by LEVELS
    unsampled: Bools  # by lead: whether the period lies in a season that the station does not sample
    origin_notes: tuple[Message, ...]
    explanation: Explanation | None


@dataclass(frozen=True)
class ForecastResult(StationForecast):
    """A forecast with the fit and the backtest, which later origins can reuse."""

    fitted: Fitted
    produced_by: str  # the model's name, or what it fell back to
    model_share: float  # the weight of anything but the baseline
    training: FitSummary
    backtest: Backtest
    verdict: SkillAssessment
    fit_notes: tuple[Message, ...]

    @property
    def notes(self) -> tuple[Message, ...]:
        return (*self.fit_notes, *self.origin_notes)
