"""Class bands behind a chart."""

from core.common.charts import Figure
from standards.rules import NUMERALS, Rule, Statistic

# Fractions of the y range.
AXIS_MARGIN = 0.07
MIN_LABELLED_BAND_HEIGHT = 0.05


def add_class_bands(figure: Figure, rule: Rule | None) -> Figure:
    """Add a labelled band per class of `rule`, with the y range fixed to that of the data."""
    values = [y for trace in figure["data"] for y in trace["y"] if y is not None]
    if rule is None or rule.statistic != Statistic.MEAN or not values:
        return figure
    margin = AXIS_MARGIN * (max(values) - min(values) or abs(values[0]) or 1)
    low, high = min(values) - margin, max(values) + margin
    shapes, numerals = [], []
    for rank, start, end in rule.get_class_intervals():
        start, end = max(start, low), min(end, high)
        if start >= end:
            continue
        shape = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": start, "y1": end, "layer": "below"}
        shape |= {"fillcolor": f"var(--class-band-{rank})", "line": {"width": 0}}
        if end - start > MIN_LABELLED_BAND_HEIGHT * (high - low):
            position = {
                "xref": "paper",
                "x": 1,
                "xanchor": "left",
                "y": (start + end) / 2,
                "showarrow": False,
            }
            numerals.append(position | {"text": NUMERALS[rank - 1]})
        shapes.append(shape)
    figure["layout"]["yaxis"] |= {"range": [low, high], "showgrid": False}
    figure["layout"] |= {"shapes": shapes, "annotations": numerals, "margin": {"r": 28}}
    figure["layout"]["xaxis"]["showgrid"] = False
    return figure
