"""Grids of configurations, each judged twice: by its fit, as in the thesis, and on periods it never saw."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any, cast

import numpy as np

from forecasting.engine.base import SUBSETS, FitSummary, Message, Model, Progress, Refused, ignore_progress
from forecasting.engine.evaluation import metrics
from forecasting.engine.evaluation.backtest import run_backtest
from forecasting.engine.models.lagged.base import LaggedModel
from forecasting.engine.models.lagged.narx import THESIS_OPTIONS
from forecasting.engine.options import Option
from forecasting.engine.panel import Panel
from forecasting.engine.registry import build_lagged
from forecasting.engine.results import Backtest

MAX_FITS = 5000
DELAYS = "delays"  # stands for the input and the feedback delays at once

_RANGE = re.compile(r"(\d{1,9}):(?:([1-9]\d{0,8}):)?(\d{1,9})")


def with_both_delays(options: Mapping[str, Any]) -> dict[str, Any]:
    """`options` with "delays" expanded into `input_delays` and `feedback_delays`, unless those are given."""
    both = dict.fromkeys(("input_delays", "feedback_delays"), options[DELAYS]) if DELAYS in options else {}
    return both | {name: value for name, value in options.items() if name != DELAYS}


def parse_option_values(option: Option, text: str) -> list[Any]:
    """Several values of a numeric option. Whole numbers may be ranges, written like delays: `10:10:50`."""
    values: list[Any] = []
    for word in re.sub(r"\s*:\s*", ":", text).replace(",", " ").split():
        match = _RANGE.fullmatch(word) if isinstance(option.default, int) else None
        steps = range(int(match[1]), int(match[3]) + 1, int(match[2] or 1)) if match else ()
        if len(values) + len(steps) > MAX_FITS:
            raise Refused("sweep-size", fits=len(values) + len(steps), most=MAX_FITS)
        values += steps or [option.parse(word)]
    return values


@dataclass(frozen=True)
class Grid:
    """Every combination of the values in `vary`, with the other options as in `config`."""

    family: str
    vary: Mapping[str, Sequence[Any]]
    config: Mapping[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return math.prod(len(values) for values in self.vary.values())

    def list_points(self) -> list[dict[str, Any]]:
        """Each combination of the varied options, with the last option changing fastest."""
        return [dict(zip(self.vary, values, strict=True)) for values in product(*self.vary.values())]

    def get_point_options(self, point: Mapping[str, Any]) -> dict[str, Any]:
        """The options of one of `list_points`, with the fixed ones."""
        return with_both_delays(self.config) | with_both_delays(point)

    def build_model(self, point: Mapping[str, Any]) -> LaggedModel:
        return build_lagged(self.family, **self.get_point_options(point))

    def check_size(self, stations: int) -> None:
        """Refuse a grid that makes no fit, or over `MAX_FITS`, at so many `stations`."""
        fits = math.prod(map(len, self.vary.values()), start=stations)
        if not 0 < fits <= MAX_FITS:
            raise Refused("sweep-size", fits=fits, most=MAX_FITS)

    def check_models(self) -> None:
        """Refuse a grid with a configuration that no record could support."""
        self.check_size(1)
        for point in self.list_points():
            self.build_model(point)


_YEARLY, _RECENT = ["4:4:20", "4:4:40", "4:4:60", "4:4:80"], ["1:4", "1:8", "1:12", "1:16", "1:20", "1:40"]

# The thesis's two searches: the first at the station with the most data, the second at all eight.
THESIS_SEARCH = Grid(
    "narx",
    {"inputs": ["VS-1", "VS-2", "VS-3"], DELAYS: _YEARLY + _RECENT, "hidden": [10, 20, 30, 40, 50]},
    THESIS_OPTIONS,
)
THESIS_REFINEMENT = Grid(
    "narx", {"inputs": ["VS-2", "VS-3"], "hidden": list(range(10, 21))}, THESIS_OPTIONS | {DELAYS: "4:4:40"}
)
THESIS_STATIONS = 8


METRIC_NAMES = (
    *("rows", "weights", "mse", "epochs", "r_training", "r_validation", "r_test", "r_all", "r_squared"),
    *("unseen_periods", "unseen_rmse", "baseline_rmse", "ratio"),
)


@dataclass(frozen=True)
class FitMetrics:
    """One step ahead on the rows that the model was given, then on unseen periods. None is undefined."""

    rows: int
    weights: int
    epochs: int | None
    mse: float | None
    r_training: float | None
    r_validation: float | None
    r_test: float | None
    r_all: float | None
    unseen_periods: int
    unseen_rmse: float | None
    baseline_rmse: float | None

    @classmethod
    def from_fit(cls, training: FitSummary, backtest_result: Backtest) -> FitMetrics:
        """From a fit's summary and its backtest. Errors are in the target's unit, and `mse` in its square."""
        observed, fitted = training.observed, training.fitted
        parts = [training.subset == index for index in range(len(SUBSETS))]
        r = [
            _to_optional(metrics.compute_correlation(observed[part], fitted[part]))
            if part.sum() > 2
            else None
            for part in parts
        ]
        return cls(
            rows=len(observed),
            weights=training.weights,
            epochs=len(training.errors.get("training", ())) or None,
            mse=_to_optional(metrics.compute_mse(observed, fitted)),
            r_training=r[0],
            r_validation=r[1],
            r_test=r[2],
            r_all=_to_optional(metrics.compute_correlation(observed, fitted)),
            unseen_periods=len(set(backtest_result.targets[np.isfinite(backtest_result.observed)].tolist())),
            unseen_rmse=_to_optional(
                metrics.compute_rmse(backtest_result.observed, backtest_result.model.mean)
            ),
            baseline_rmse=None
            if metrics.is_constant(backtest_result.observed)
            else _to_optional(metrics.compute_rmse(backtest_result.observed, backtest_result.baseline.mean)),
        )

    def to_rounded_dict(self) -> dict[str, float | None]:
        """To five significant digits, for tables."""
        values = {name: getattr(self, name) for name in METRIC_NAMES}
        return {name: float(f"{v:.5g}") if isinstance(v, float) else v for name, v in values.items()}

    @property
    def r_squared(self) -> float | None:
        return None if self.r_all is None else self.r_all**2

    @property
    def lowest_r(self) -> float | None:
        """The thesis's criterion: fits near 1 and near each other, so the higher the better."""
        fits = (self.r_training, self.r_validation, self.r_test)
        return min((r for r in fits if r is not None), default=None)

    @property
    def ratio(self) -> float | None:
        """RMSE on unseen periods over the seasonal average's, so the lower the better."""
        return (
            self.unseen_rmse / self.baseline_rmse
            if self.unseen_rmse is not None and self.baseline_rmse
            else None
        )


def _to_optional(value: float) -> float | None:
    return value if math.isfinite(value) else None


class _WithoutIntervals:
    def __init__(self, model: LaggedModel) -> None:
        self.fit = partial(model.fit, intervals=False)


def try_out(
    model: LaggedModel, panel: Panel, progress: Progress = ignore_progress
) -> tuple[FitMetrics, tuple[Message, ...]]:
    """Fit and backtest at one station. The final fit is refused where its delays would be cut."""
    for note in model.plan_training(panel).notes:
        if note.code == "delays-cut":
            raise Refused("delays-unsupported", **note.values)
    horizon, quick = panel.frequency.default_horizon, cast(Model, _WithoutIntervals(model))
    fit = quick.fit(panel, horizon, progress)
    training, (backtest_result,) = (
        fit.summarize_fit(panel, 0),
        run_backtest(quick, panel, horizon, latest=fit, progress=progress),
    )
    return FitMetrics.from_fit(training, backtest_result), training.notes + backtest_result.notes


def compute_ranks(values: Sequence[float | None]) -> list[int | None]:
    """1 for the lowest. Equal values share a rank, and None has none."""
    first: dict[float | None, int] = {}
    for rank, value in enumerate(sorted(value for value in values if value is not None), 1):
        first.setdefault(value, rank)
    return [first.get(value) for value in values]
