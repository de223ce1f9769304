"""The sentences that open a forecast: its extremes, its risk, and when a low spell is expected."""

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from core.common.formatting import format_exact, format_percent, format_probability, format_significant
from forecasting.engine.periods import Frequency
from forecasting.messages import format_amount, format_period
from forecasting.models import MAXIMUM, MEAN, MINIMUM, Forecast
from forecasting.risk import compute_probabilities_below, compute_risk, get_headline_mask, get_risk_sources
from measurements.aggregation import Days

EXPECTED_CHANCE = 0.5  # a period is expected below the threshold when its median is
RECENT_SAMPLE_COUNT = 60


def format_headline(forecast: Forecast, threshold: float | None, risk_source: Forecast | None = None) -> str:
    """Return the extremes and the risk of the periods in `get_headline_mask`, without the verdict.

    `risk_source` is the result of `get_risk_sources`, where the caller has it already.
    """
    mask, is_expired = get_headline_mask(forecast)
    parts = [_("This forecast has expired.")] if is_expired else []
    if not mask.any():
        parts.append(_("The station is not sampled in the seasons of this forecast, so it has no headline."))
    elif threshold is None:
        parts.append(_format_extremes(forecast))
    elif forecast.is_hourly:
        parts.append(format_low_spell(forecast, threshold))
    else:
        parts += [_format_extremes(forecast), _format_risk(forecast, threshold)]
        # A healthy mean must not hide the station's low minimum.
        if (source := risk_source or get_risk_sources([forecast])[forecast.pk]) is not forecast:
            parts.append(_format_risk(source, threshold))
        if forecast.statistic == MINIMUM:
            parts.append(_format_low_days(forecast, threshold))
    return " ".join(filter(None, parts))


def format_low_spell(forecast: Forecast, threshold: float) -> str:
    """Return when the hourly `forecast` first expects values below `threshold`, and for how long."""
    mask = get_headline_mask(forecast)[0]
    chances, means = compute_probabilities_below(forecast, threshold)[mask], forecast.mean[mask]
    hours = forecast.to_starts(forecast.periods[mask])
    values: dict[str, object] = {
        "parameter": forecast.parameter,
        "threshold": format_amount(format_exact(threshold), forecast),
        "end": format_period(hours[-1], forecast.frequency),
    }
    if not (is_low := chances >= EXPECTED_CHANCE).any():
        risk = compute_risk(forecast, threshold)
        if risk is None or risk.unlikely:
            return (
                _("%(parameter)s is unlikely to fall below %(threshold)s in any hour up to %(end)s.") % values
            )
        text = _(
            "%(parameter)s is expected to stay above %(threshold)s up to %(end)s, "
            "but the chance of an hour below it reaches %(chance)s at %(start)s."
        )
        start = format_period(risk.start, forecast.frequency)
        return text % (values | {"chance": format_probability(risk.chance), "start": start})
    first = int(is_low.argmax())
    hour_count = int(np.append(is_low[first:], False).argmin())
    if first + hour_count == len(is_low):
        duration = ngettext("at least %(count)s hour", "at least %(count)s hours", hour_count)
    else:
        duration = ngettext("about %(count)s hour", "about %(count)s hours", hour_count)
    values |= {
        "start": format_period(hours[first], forecast.frequency),
        "duration": duration % {"count": hour_count},
        "low": format_amount(format_significant(means[first : first + hour_count].min()), forecast),
        "low_count": int(is_low.sum()),
        "count": len(is_low),
    }
    if first:
        text = _(
            "%(parameter)s is expected to fall below %(threshold)s at %(start)s, "
            "for %(duration)s, down to %(low)s."
        )
    else:
        text = _(
            "%(parameter)s is expected to be below %(threshold)s from %(start)s, "
            "for %(duration)s, down to %(low)s."
        )
    parts = [text]
    if is_low.sum() > hour_count:
        parts.append(_("In all, %(low_count)s of the %(count)s hours up to %(end)s are expected below it."))
    return " ".join(part % values for part in parts)


def format_chance_scope(forecast: Forecast, days: Days, threshold: float | None) -> str:
    """Return what the chance of a monthly or quarterly mean is of, for grab samples; else an empty string."""
    if threshold is None or forecast.frequency not in (Frequency.MONTHLY, Frequency.QUARTERLY):
        return ""
    samples = days[-RECENT_SAMPLE_COUNT:]
    if not len(samples) or samples["sensor"][-1]:
        return ""
    period_count = len(np.unique(Frequency(forecast.frequency).get_period(samples["day"])))
    if samples["count"].sum() == period_count:
        return _(
            "This station has one sample in each %(unit)s, so the chance is that of this sample. "
            "Values between visits, such as at dawn, can be lower."
        ) % {"unit": forecast.period_name}
    text = _(
        "The chance is that of a %(unit)s's mean. That some sample in it is below the threshold is "
        "likelier. Of the last %(count)s days sampled, %(share)s had one below %(threshold)s."
    )
    return text % {
        "unit": forecast.period_name,
        "count": len(samples),
        "share": format_percent((samples["low"] < np.float32(threshold)).mean()),
        "threshold": format_amount(format_exact(threshold), forecast),
    }


def _format_extremes(forecast: Forecast) -> str:
    mask = get_headline_mask(forecast)[0]
    starts, means = forecast.to_starts(forecast.periods[mask]), forecast.mean[mask]
    low, high = np.argmin(means), np.argmax(means)
    values = {}
    for name, index in (("low", low), ("high", high)):
        values[name] = format_amount(format_significant(means[index]), forecast)
        values[f"{name}_period"] = format_period(starts[index], forecast.frequency)
    if low == high:
        return _("Forecast for %(low_period)s: %(low)s.") % values
    return _("The lowest is %(low)s (%(low_period)s), and the highest %(high)s (%(high_period)s).") % values


def _format_risk(forecast: Forecast, threshold: float) -> str:
    if (risk := compute_risk(forecast, threshold)) is None:
        return ""
    if not risk.unlikely:
        text = {
            MEAN: _("The chance of a mean below %(threshold)s reaches %(chance)s in %(period)s."),
            MINIMUM: _("The chance of a daily minimum below %(threshold)s reaches %(chance)s on %(period)s."),
            MAXIMUM: _("The chance of a daily maximum below %(threshold)s reaches %(chance)s on %(period)s."),
        }[forecast.statistic]
    elif forecast.statistic == MINIMUM:
        text = _("A daily minimum below %(threshold)s is unlikely.")
    elif forecast.statistic == MAXIMUM:
        text = _("A daily maximum below %(threshold)s is unlikely.")
    elif get_headline_mask(forecast)[0].all():
        text = _("A mean below %(threshold)s is unlikely throughout the forecast.")
    elif forecast.unsampled_leads:
        text = _("A mean below %(threshold)s is unlikely in the seasons that are sampled.")
    else:
        text = _("A mean below %(threshold)s is unlikely in the rest of the forecast.")
    return text % {
        "threshold": format_amount(format_exact(threshold), forecast),
        "chance": format_probability(risk.chance),
        "period": format_period(risk.start, forecast.frequency),
    }


def _format_low_days(forecast: Forecast, threshold: float) -> str:
    mask = get_headline_mask(forecast)[0]
    is_low = mask & (compute_probabilities_below(forecast, threshold) >= EXPECTED_CHANCE)
    if not is_low.any():
        return ""
    return _("Days expected below it: %(low_count)s of %(count)s, the first on %(start)s.") % {
        "low_count": int(is_low.sum()),
        "count": int(mask.sum()),
        "start": format_period(forecast.starts[is_low.argmax()], forecast.frequency),
    }
