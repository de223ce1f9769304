"""A sweep's trials as ranked rows, for its page, its downloads and the API."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import median
from typing import Any

from django.utils.translation import gettext as _

from core.common.export import Row
from core.common.formatting import format_significant
from forecasting.engine.base import Message
from forecasting.engine.models.lagged.input_sets import parse_input_names
from forecasting.engine.options import get_options
from forecasting.engine.registry import FAMILIES
from forecasting.engine.sweep import METRIC_NAMES, FitMetrics, compute_ranks
from forecasting.messages import format_message
from research.laboratory.models import Sweep
from research.laboratory.types import ModelConfig, StoredMessage

THESIS_TABLE_OPTIONS = ("inputs", "hidden", "input_delays", "feedback_delays")  # as in the thesis's tables


@dataclass
class TrialResult:
    stage: int
    station: str
    config: ModelConfig  # every option of the family
    point: ModelConfig  # the options that the sweep varies
    metrics: FitMetrics | None
    stored_notes: list[StoredMessage]
    # Among the rows of the same stage and station.
    rank: int | None = None
    thesis_rank: int | None = None

    @cached_property
    def notes(self) -> list[str]:
        """Formatted warnings or, if `metrics` is None, the reason for the failure."""
        return [format_message(Message(*note)) for note in self.stored_notes]

    def get_metric(self, name: str) -> Any:
        return getattr(self.metrics, name) if self.metrics else None


def load_results(sweep: Sweep, stage: int) -> list[TrialResult]:
    """Return the ranked trials of `stage`, ordered by station and then by grid point."""
    grid = sweep.get_grid(stage)
    points, station_indices = (
        grid.list_points(),
        {code: index for index, code in enumerate(sweep.get_station_codes(stage))},
    )
    defaults = {name: option.default for name, option in get_options(FAMILIES[grid.family]).items()}
    configs = [defaults | grid.get_point_options(point) for point in points]
    for options in (*configs, *points):
        if "inputs" in options:
            options["inputs"] = parse_input_names(options["inputs"])
    trials = sweep.trials.filter(stage=stage).values_list("station__code", "point", "figures", "notes")
    results = [
        TrialResult(stage, station, configs[point], points[point], metrics and FitMetrics(**metrics), notes)
        for station, point, metrics, notes in sorted(
            trials, key=lambda trial: (station_indices.get(trial[0], -1), *trial[:2])
        )
    ]
    for group in group_by_station(results).values():
        backtest_ranks = compute_ranks([result.get_metric("ratio") for result in group])
        thesis_ranks = compute_ranks(
            [None if (r := result.get_metric("lowest_r")) is None else -r for result in group]
        )
        for result, *ranks in zip(group, backtest_ranks, thesis_ranks, strict=True):
            result.rank, result.thesis_rank = ranks
    return results


def group_by_station(results: list[TrialResult]) -> dict[str, list[TrialResult]]:
    return {station: list(group) for station, group in groupby(results, lambda result: result.station)}


def get_table_options(sweep: Sweep) -> list[str]:
    grids = [sweep.get_grid(stage) for stage in sweep.stage_numbers]
    names = dict.fromkeys((*THESIS_TABLE_OPTIONS, *(name for grid in grids for name in grid.vary)))
    return [name for name in names if name in get_options(FAMILIES[grids[0].family])]


def build_sweep_table(sweep: Sweep) -> tuple[Row, Iterator[Row]]:
    """The header and the rows of every stage, each station's best first."""
    options = get_table_options(sweep)

    def iterate_rows() -> Iterator[Row]:
        for stage in sweep.stage_numbers:
            for group in group_by_station(load_results(sweep, stage)).values():
                for result in sorted(group, key=lambda result: result.rank or len(group) + 1):
                    config = [
                        ", ".join(result.config[name]) if name == "inputs" else result.config[name]
                        for name in options
                    ]
                    metrics = (
                        result.metrics.to_rounded_dict().values()
                        if result.metrics
                        else [None] * len(METRIC_NAMES)
                    )
                    yield (
                        stage,
                        result.station,
                        result.rank,
                        result.thesis_rank,
                        *config,
                        *metrics,
                        " ".join(result.notes),
                    )

    return ("stage", "station", "rank", "thesis_rank", *options, *METRIC_NAMES, "note"), iterate_rows()


@dataclass(frozen=True)
class SweepSummary:
    fitted_count: int
    unsupported_count: int
    tested_count: int
    better_than_baseline_count: int
    median_r: float | None
    median_ratio: float | None

    @classmethod
    def from_results(cls, results: list[TrialResult]) -> SweepSummary:
        fitted = [result.metrics for result in results if result.metrics]
        correlations = [metrics.r_all for metrics in fitted if metrics.r_all is not None]
        ratios = [ratio for metrics in fitted if (ratio := metrics.ratio) is not None]
        return cls(
            fitted_count=len(fitted),
            unsupported_count=len(results) - len(fitted),
            tested_count=len(ratios),
            better_than_baseline_count=sum(ratio < 1 for ratio in ratios),
            median_r=median(correlations) if correlations else None,
            median_ratio=median(ratios) if ratios else None,
        )

    def format_sentence(self) -> str:
        text = _(
            "%(fitted)s models were fitted, with a median R of %(r)s over all rows. On unseen periods "
            "their median error was %(ratio)s times the seasonal average's, and %(beat)s of them did better "
            "than it."
        )
        medians = {"r": format_significant(self.median_r, 2), "ratio": format_significant(self.median_ratio)}
        return text % (medians | {"fitted": self.fitted_count, "beat": self.better_than_baseline_count})
