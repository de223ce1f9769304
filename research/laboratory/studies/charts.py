"""The charts of the ranking, the suggested delays and the reservoir study."""

import numpy as np
from django.utils.translation import gettext as _

from core.common import charts
from forecasting.forms import MODEL_NAMES
from research.laboratory.labels import get_family_label
from research.laboratory.types import LagCorrelogram, RankingReport, ReleaseSeries, ReservoirRow

MAX_LEAD_TICKS = 15


def get_model_label(model: str) -> str:
    return (
        _("Persistence") if model == "persistence" else str(MODEL_NAMES.get(model) or get_family_label(model))
    )


def build_ranking_chart(report: RankingReport, unit: str) -> charts.Figure:
    leads, traces = range(1, report["horizon"] + 1), []
    for row in sorted(report["models"], key=lambda row: (row["verdict"] == "baseline", row["model"])):
        style = {"color": charts.INK, "dash": "dash"} if row["verdict"] == "baseline" else {}
        errors = np.array(row["rmse_by_lead"], dtype=float)
        traces.append(
            charts.build_line_trace(
                leads, errors, get_model_label(row["model"]), line=style, mode="lines+markers"
            )
        )
    title = _("RMSE") + (f" ({unit})" if unit else "")
    return charts.build_figure(traces, _("Lead"), title, xaxis={"dtick": 1 + len(leads) // MAX_LEAD_TICKS})


def build_lag_chart(correlogram: LagCorrelogram, is_autocorrelation: bool) -> charts.Figure:
    delays, threshold = correlogram["delays"], np.array(correlogram["threshold"])
    bars = {
        "type": "bar",
        "x": delays,
        "y": correlogram["direct"],
        "name": _("Partial") if is_autocorrelation else _("Prewhitened"),
        "marker": {
            "color": [charts.ACCENT if k in correlogram["suggested"] else "var(--edge)" for k in delays]
        },
    }
    traces = [
        charts.build_band_trace(delays, -threshold, threshold, _("Could be chance")),
        bars,
        charts.build_line_trace(delays, np.array(correlogram["plain"], dtype=float), _("Plain"), charts.WARM),
    ]
    return charts.build_figure(traces, _("Delay (periods)"), _("Correlation"))


def build_efficiency_chart(rows: list[ReservoirRow]) -> charts.Figure:
    persistence, *fitted = rows
    delays, traces = sorted({row["k"] or 0 for row in fitted}), []
    for model in dict.fromkeys(row["model"] for row in fitted):
        values = np.array([row["test_nse"] for row in fitted if row["model"] == model], dtype=float)
        traces.append(charts.build_line_trace(delays, values, get_model_label(model), mode="lines+markers"))
    persistence_nse = np.full(len(delays), persistence["test_nse"], dtype=float)
    traces.append(
        charts.build_line_trace(delays, persistence_nse, _("Persistence"), charts.INK, line={"dash": "dash"})
    )
    return charts.build_figure(
        traces, _("Longest delay k (days)"), _("Nash-Sutcliffe efficiency"), xaxis={"dtick": 1}
    )


def build_release_chart(latest: ReleaseSeries, label: str) -> charts.Figure:
    days = np.array(latest["days"], dtype="datetime64[D]")
    observed, estimated = np.array([latest["observed"], latest["estimated"]], float)
    traces = [
        charts.build_line_trace(days, observed, _("Observed"), charts.INK, line={"width": 1.2}),
        charts.build_line_trace(days, estimated, _("Estimated"), charts.WARM, line={"width": 1.2}),
    ]
    return charts.build_figure(traces, "", label)
