"""The structure of the JSON that the laboratory stores and serves. Keys are stored or documented names."""

import math
from typing import Any, TypedDict

type ModelConfig = dict[str, Any]  # option name -> value; each model family declares its options
type StoredMessage = tuple[str, dict[str, Any]]  # a message code and its parameters


def to_json_number(value: float) -> float | None:
    """Return None for NaN and infinity, which JSON cannot represent."""
    return value if math.isfinite(value) else None


class SweepStage(TypedDict):
    stations: list[str]
    family: str
    config: ModelConfig
    vary: list[tuple[str, list[Any]]]  # (option, values) pairs, because jsonb reorders the keys of an object


class RankingRow(TypedDict):
    """One model's backtest metrics. An undefined metric is None."""

    model: str
    rmse: float | None
    ratio: float | None  # `rmse` divided by the seasonal average's
    mae: float | None
    nse: float | None
    pinball: float | None
    coverage: float | None
    verdict: str  # a `SkillAssessment` code, or "baseline"
    rmse_by_lead: list[float | None]


class RankingReport(TypedDict):
    frequency: str
    horizon: int
    origins: int
    periods: int
    first_period: str
    last_period: str
    models: list[RankingRow]  # in ascending order of RMSE
    absent: dict[str, StoredMessage]  # model name -> the reason for its exclusion


class ReservoirRow(TypedDict):
    """One estimator's metrics on each subset. An undefined metric is None."""

    model: str
    k: int | None  # the maximum input delay, in days
    rules: int | None
    training_r: float | None
    training_rmse: float | None
    training_nse: float | None
    validation_r: float | None
    validation_rmse: float | None
    validation_nse: float | None
    test_r: float | None
    test_rmse: float | None
    test_nse: float | None


class ReleaseSeries(TypedDict):
    days: list[str]
    observed: list[float | None]
    estimated: list[float | None]


class ReservoirReport(TypedDict):
    rows: list[ReservoirRow]  # the first row is persistence
    best: int  # index of the row with the lowest validation RMSE
    subsets: dict[str, list[str]]  # subset name -> [first day, last day]
    latest: ReleaseSeries


class LagCorrelogram(TypedDict):
    series: str
    delays: list[int]
    suggested: list[int]
    plain: list[float | None]
    direct: list[float | None]  # partial autocorrelation, or prewhitened cross-correlation
    threshold: list[float | None]


class DelaySuggestion(TypedDict):
    frequency: str
    config: ModelConfig
    correlograms: list[LagCorrelogram]  # the target's autocorrelation comes first
    too_few_values: list[str]
