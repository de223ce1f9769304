"""A sweep's page: its best results, heat maps and ranked table."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html_join

from core.common.charts import Figure
from core.common.formatting import MISSING, format_fixed, format_significant
from forecasting.engine.sweep import DELAYS, FitMetrics
from research.laboratory import charts, labels, sweep_results, sweeps
from research.laboratory.forms.training import encode_builder_query
from research.laboratory.models import Sweep
from research.laboratory.sweep_results import TrialResult
from stations.models import Station

PAGE_SIZE = 200
MAX_HEAT_MAP_ROWS = 40
BLUE, PALE, RED = "#62a8dc", "#f3f1ec", "#e8836a"


def sweep_page(request: HttpRequest, pk: int) -> HttpResponse:
    sweep = sweeps.find_sweep(pk)
    stage = next((number for number in sweep.stage_numbers if str(number) == request.GET.get("stage")), 1)
    groups = sweep_results.group_by_station(sweep_results.load_results(sweep, stage))
    station_labels = _get_station_labels()
    station = request.GET.get("station", "")
    visible_results = groups.get(station) or [result for group in groups.values() for result in group]
    ranked = sorted(
        visible_results,
        key=lambda result: (not result.metrics, not result.rank, result.rank or result.thesis_rank or 0),
    )
    page = Paginator(ranked, PAGE_SIZE).get_page(request.GET.get("page"))
    options, format_result = sweep_results.get_table_options(sweep), _make_result_formatter(sweep, stage)
    rows = [_build_row(sweep, result, options, station_labels) for result in page]
    best_rows = [
        {"station": station_labels[code]} | _find_best_results(group, format_result)
        for code, group in list(groups.items())[:MAX_HEAT_MAP_ROWS]
        if station not in groups or code == station
    ]
    context = {
        "sweep": sweep,
        "family": labels.get_family_label(sweep.get_grid(stage).family),
        "completed_count": sweep.trials.count(),
        "stage": stage,
        "stages": [
            {
                "number": number,
                "fit_count": len(sweep.get_grid(number)) * len(codes),
                "station_count": len(codes),
                "first_station": station_labels.get(codes[0], ""),
            }
            for number in sweep.stage_numbers
            if (codes := sweep.get_station_codes(number))
        ],
        "stations": [(code, station_labels[code]) for code in groups] if len(groups) > 1 else [],
        "station": station,
        "summary": sweep_results.SweepSummary.from_results(visible_results),
        "best_rows": [row for row in best_rows if row["thesis"] or row["backtest"]],
        "headings": [labels.get_option_label(name) for name in options],
        "rows": rows,
        "page": page,
        "footnotes": _assign_footnotes(rows),
    }
    return render(
        request,
        "laboratory/sweep.html",
        context | _build_heat_maps(sweep, stage, visible_results, station_labels),
    )


def _get_station_labels() -> dict[str, str]:
    """Return labels by station code. A label includes the code if the name is not unique."""
    station_labels = dict(Station.objects.values_list("code", "name"))
    name_counts = Counter(station_labels.values())
    return {
        code: f"{name} ({code})" if name and name_counts[name] > 1 else name or code
        for code, name in station_labels.items()
    }


def _make_result_formatter(sweep: Sweep, stage: int) -> Callable[[TrialResult], str]:
    """Return a function that labels a result with the options that the stage varies."""
    varied = list(sweep.get_grid(stage).vary) or ["inputs"]
    return lambda result: " · ".join(
        _format_option(name, (result.config | result.point)[name]) for name in varied
    )


def _format_option(option: str, value: Any) -> str:
    text = labels.format_option_value(option, value)
    return text if option in ("inputs", DELAYS) else f"{labels.get_option_label(option)}: {text}"


def _find_best_results(
    group: list[TrialResult], format_result: Callable[[TrialResult], str]
) -> dict[str, Any]:
    thesis = next((result for result in group if result.thesis_rank == 1), None)
    backtest = next((result for result in group if result.rank == 1), None)
    return {
        "thesis": thesis,
        "thesis_name": thesis and format_result(thesis),
        "backtest": backtest,
        "backtest_name": backtest and format_result(backtest),
    }


def _build_row(
    sweep: Sweep, result: TrialResult, options: list[str], station_labels: dict[str, str]
) -> dict[str, Any]:
    grid = sweep.get_grid(result.stage)
    series = {"parameter": sweep.parameter.code, "layer": sweep.layer, "frequency": sweep.frequency}
    query = encode_builder_query(grid.family, result.config, **series)
    return {
        "result": result,
        "station": station_labels[result.station],
        "option_cells": format_html_join(
            "", "<td>{}</td>", ([labels.format_option_value(name, result.config[name])] for name in options)
        ),
        "metric_cells": result.metrics and _render_metric_cells(result.metrics),
        "builder_url": f"{reverse('laboratory:station', args=[result.station])}?{query}",
    }


def _render_metric_cells(metrics: FitMetrics) -> str:
    """Render in Python, because thousands of cells would dominate the template's rendering time."""
    fits = (metrics.r_training, metrics.r_validation, metrics.r_test, metrics.r_all, metrics.r_squared)
    cells = [
        ("split", format_significant(metrics.mse)),
        ("", metrics.epochs or MISSING),
        *(("", format_fixed(r, 2)) for r in fits),
        ("split", format_significant(metrics.unseen_rmse)),
        ("", format_fixed(metrics.ratio, 2)),
    ]
    return format_html_join("", '<td class="num {}">{}</td>', cells)


def _assign_footnotes(rows: list[dict[str, Any]]) -> list[str]:
    """Set each row's footnote numbers, and return the distinct notes in that order."""
    numbers: dict[str, int] = {}
    for row in rows:
        if row["result"].metrics:
            row["footnotes"] = ",".join(
                str(numbers.setdefault(note, len(numbers) + 1)) for note in row["result"].notes
            )
    return list(numbers)


def _build_heat_maps(
    sweep: Sweep, stage: int, visible_results: list[TrialResult], station_labels: dict[str, str]
) -> dict[str, Any]:
    """The last varied option is the x axis. The station and the other options form the y axis."""
    varied = sorted(sweep.get_grid(stage).vary, key=lambda name: name == "hidden")
    if not varied or not any(result.metrics for result in visible_results):
        return {"fit_map": None}
    has_multiple_stations = len({result.station for result in visible_results}) > 1
    results_by_row: dict[str, list[TrialResult]] = {}
    for result in visible_results:
        label_parts = [station_labels[result.station]] if has_multiple_stations or len(varied) == 1 else []
        label_parts += [_format_option(name, result.point[name]) for name in varied[:-1]]
        results_by_row.setdefault(" · ".join(label_parts), []).append(result)
    sorted_labels = sorted(
        results_by_row,
        key=lambda row_label: min(
            result.get_metric("ratio") or math.inf for result in results_by_row[row_label]
        ),
    )
    visible_labels = set(sorted_labels[:MAX_HEAT_MAP_ROWS])

    def build_metric_map(metric: str, scale: list[tuple[float, str]]) -> Figure:
        cells = {
            row_label: {
                labels.format_option_value(varied[-1], result.point[varied[-1]]): result.get_metric(metric)
                for result in group
            }
            for row_label, group in results_by_row.items()
            if row_label in visible_labels
        }
        return charts.build_heat_map(cells, labels.get_option_label(varied[-1]), scale)

    return {
        "fit_map": build_metric_map("r_all", [(0, RED), (0.5, PALE), (1, BLUE)]),
        "backtest_map": any(result.rank for result in visible_results)
        and build_metric_map("ratio", [(0.7, BLUE), (1, PALE), (2.5, RED)]),
        "map_size": "small"
        if len(visible_labels) <= 6
        else "tall"
        if len(visible_labels) <= 18
        else "extra-tall",
        "truncated_row_count": len(results_by_row) > len(visible_labels) and len(visible_labels),
    }
