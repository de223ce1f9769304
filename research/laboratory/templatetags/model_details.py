"""Template tags for family-specific details of a fit: orders, coefficients, memberships and rules."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django import template
from django.utils.translation import gettext as _

from core.common import charts
from core.common.formatting import format_significant
from forecasting.engine.models.lagged.fit import LaggedFit
from forecasting.engine.models.lagged.fuzzy_system import compute_memberships

register = template.Library()

MEMBERSHIP_POINTS = 61  # samples of each plotted membership function
SET_COLOURS = [charts.ACCENT, *(f"var(--series-{number})" for number in range(2, 7)), charts.MUTED]


def format_term(series: str | None, delay: int | None) -> str:
    if series is None:
        return _("Constant")
    name = _("Season") if series == "season" else series
    return f"{name}(t−{delay})" if delay else f"{name}(t)"


def format_equation(target: str, terms: Iterable[tuple[float, str]], constant: float) -> str:
    """No-break spaces keep each term on one line."""
    parts = [
        f"{'−' if coefficient < 0 else '+'}\xa0{format_significant(abs(coefficient))}\xa0{name}"
        for coefficient, name in terms
    ]
    return " ".join([f"{format_term(target, 0)} =", format_significant(constant).replace("-", "−"), *parts])


@register.simple_tag
def describe_autoregression(fit: LaggedFit) -> dict[str, Any]:
    details = fit.regressor.details
    *terms, constant = details["terms"]
    labelled_terms = [(term["coefficient"], format_term(term["series"], term["delay"])) for term in terms]
    labelled_terms += [
        (coefficient, format_term("e", delay)) for delay, coefficient in enumerate(details["shocks"], 1)
    ]
    selected_order = details["orders"][details["chosen"]]
    kind = ("ARMA" if selected_order["q"] else "AR") + ("X" if fit.layout.inputs else "")
    return {
        "order": f"{kind}({selected_order['p']}, {selected_order['q']})"
        if selected_order["q"]
        else f"{kind}({selected_order['p']})",
        "equation": format_equation(fit.layout.target, labelled_terms, constant["coefficient"]),
        "has_moving_average": any(order["q"] for order in details["orders"]),
        "fpe": _build_criterion_chart(details["orders"], selected_order, "fpe"),
        "aic": _build_criterion_chart(details["orders"], selected_order, "aic"),
    }


def _build_criterion_chart(
    orders: list[dict[str, Any]], selected_order: dict[str, Any], key: str
) -> charts.Figure:
    traces = []
    for q in sorted({order["q"] for order in orders}):
        p, values = ([order[name] for order in orders if order["q"] == q] for name in ("p", key))
        traces.append(charts.build_line_trace(p, values, f"q = {q}", mode="lines+markers"))
    marker = {"size": 14, "symbol": "circle-open", "line": {"width": 2}}
    selected_point = charts.build_marker_trace(
        [selected_order["p"]], [selected_order[key]], _("Chosen"), charts.INK, marker=marker
    )
    return charts.build_figure(
        [*traces, selected_point], _("Order p"), key.upper(), showlegend=len(traces) > 1
    )


@register.simple_tag
def describe_regression(fit: LaggedFit) -> dict[str, Any]:
    details = fit.regressor.details
    return {
        "terms": [term | {"name": format_term(term["series"], term["delay"])} for term in details["terms"]],
        "dropped": [(format_term(series, delay), p) for series, delay, p in details["dropped"]],
    }


@register.simple_tag
def describe_fuzzy_system(fit: LaggedFit) -> dict[str, Any]:
    regressor: Any = fit.regressor
    (premises, rules, consequents), details = regressor.system, regressor.details
    columns = [format_term(*column) for column in fit.layout.columns]
    is_grid = details["partition"] == "grid"
    set_labels = [_get_set_labels(centres, is_grid) for centres in premises[0]]
    rule_rows = [
        {
            "number": number + 1,
            "premises": [
                (column, column_labels[set_index])
                for column, column_labels, set_index in zip(columns, set_labels, sets, strict=True)
            ],
            "consequent": format_equation(
                fit.layout.target, zip(coefficients[:-1], columns, strict=True), coefficients[-1]
            ),
            "share": details["shares"][number],
        }
        for number, (sets, coefficients) in enumerate(zip(rules, consequents, strict=True))
    ]
    minima, maxima = details["ranges"]
    x = np.linspace(minima, maxima, MEMBERSHIP_POINTS)
    stages = [(premises, False)]
    if is_grid and details.get("best_epoch", 1) > 1:
        stages.append((np.array(details["first_premises"]), True))
    curves = [(compute_memberships(shape, x), is_initial) for shape, is_initial in stages]
    figures = []
    for index, column in enumerate(columns):
        traces = [
            charts.build_line_trace(
                x[:, index],
                curve.round(3),
                set_labels[index][number] if is_grid else _("Rule %(number)s") % {"number": number + 1},
                SET_COLOURS[number % len(SET_COLOURS)],
                line={"dash": "dot", "width": 1} if is_initial else {},
                showlegend=is_grid and not is_initial,
            )
            for memberships, is_initial in curves
            for number, curve in enumerate(memberships[index])
        ]
        figures.append(
            (column, charts.build_figure(traces, column, _("Membership"), yaxis={"range": [0, 1.05]}))
        )
    return {"rules": rule_rows, "figures": figures, "has_initial_curves": len(stages) > 1}


def _get_set_labels(centres: np.ndarray, is_grid: bool) -> list[str]:
    set_labels = {2: [_("low"), _("high")], 3: [_("low"), _("medium"), _("high")]}.get(len(centres))
    if is_grid and set_labels:
        return [set_labels[rank] for rank in centres.argsort().argsort()]
    return [_("near %(value)s") % {"value": format_significant(float(centre))} for centre in centres]
