"""Translated text for the engine's messages, and for a forecast's verdict, notes and periods."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import groupby

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.common.exceptions import DomainError
from core.common.formatting import format_exact, format_percent, format_significant
from forecasting.engine.base import Message, Refused
from forecasting.engine.evaluation.metrics import LowEvents
from forecasting.engine.results import SkillAssessment
from forecasting.engine_messages import ENGINE_MESSAGES
from forecasting.models import HOURLY, MEAN, MINIMUM, Forecast
from forecasting.period_names import PERIOD_NAMES

SUBSET_NAMES = {
    "training": gettext_lazy("Training"),
    "validation": gettext_lazy("Validation"),
    "test": gettext_lazy("Test"),
}
STAGE_NAMES = {
    "preparing": gettext_lazy("Preparing the series"),
    "training": gettext_lazy("Training"),
    "backtesting": gettext_lazy("Testing on unseen data"),
    "forecasting": gettext_lazy("Forecasting"),
}
VERDICTS = {
    "better": gettext_lazy(
        "Better than the seasonal average: "
        "the error was %(difference)s smaller on %(periods)s unseen %(units)s."
    ),
    "worse": gettext_lazy(
        "Worse than the seasonal average: "
        "the error was %(difference)s larger on %(periods)s unseen %(units)s."
    ),
    "similar": gettext_lazy(
        "Not clearly different from the seasonal average: "
        "the error was %(ratio)s of its error on %(periods)s unseen %(units)s."
    ),
    "unproven": gettext_lazy(
        "The error was %(difference)s smaller than the seasonal average's on %(periods)s unseen %(units)s, "
        "but the record is too short or too irregular to prove the gain."
    ),
    "constant": gettext_lazy(
        "The tested values never varied, so there is nothing to compare (unseen %(units)s: %(periods)s)."
    ),
    "too-little-evidence": gettext_lazy(
        "Too little evidence to tell whether this beats the seasonal average (unseen %(units)s: %(periods)s)."
    ),
    "baseline": gettext_lazy("This is the seasonal average itself, tested on %(periods)s unseen %(units)s."),
}
# The baseline of an hourly forecast is the last day repeated.
HOURLY_VERDICTS = VERDICTS | {
    "better": gettext_lazy(
        "Better than repeating the last day: "
        "the error was %(difference)s smaller on %(periods)s unseen hours."
    ),
    "worse": gettext_lazy(
        "Worse than repeating the last day: the error was %(difference)s larger on %(periods)s unseen hours."
    ),
    "similar": gettext_lazy(
        "Not clearly different from repeating the last day: "
        "the error was %(ratio)s of its error on %(periods)s unseen hours."
    ),
    "unproven": gettext_lazy(
        "The error was %(difference)s smaller than that of repeating the last day on %(periods)s unseen "
        "hours, but the record is too short or too irregular to prove the gain."
    ),
    "too-little-evidence": gettext_lazy(
        "Too little evidence to tell whether this beats repeating the last day (unseen hours: %(periods)s)."
    ),
    "baseline": gettext_lazy("This is the last day repeated, tested on %(periods)s unseen hours."),
}


def format_skill_assessment(verdict: SkillAssessment, horizon: int = 0, *, frequency: str = "") -> str:
    """Return the verdict, preceded by the tested leads when they are fewer than `horizon`."""
    ratio = verdict.ratio or 0.0
    values = {
        "periods": verdict.periods,
        "units": PERIOD_NAMES[frequency][1],
        "ratio": format_percent(ratio),
        "difference": format_percent(abs(1 - ratio)),
    }
    text = str((HOURLY_VERDICTS if frequency == "hourly" else VERDICTS)[verdict.code] % values)
    if 0 < len(verdict.leads) < horizon:
        scope = _("Of %(horizon)s leads, only these could be tested: %(leads)s.")
        return f"{scope % {'horizon': horizon, 'leads': _format_ranges(verdict.leads)}} {text}"
    return text


def _format_ranges(numbers: Sequence[int]) -> str:
    """Format ascending integers with each consecutive run as a range."""
    runs = [
        [number for _index, number in run] for _key, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])
    ]
    return ", ".join(f"{run[0]}\N{EN DASH}{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def format_verdict(forecast: Forecast) -> str:
    """Return the verdict, followed by the low values that the backtest missed."""
    text = format_skill_assessment(forecast.verdict, forecast.horizon, frequency=forecast.frequency)
    threshold = forecast.low_threshold
    if not forecast.missed_event_count or threshold is None or forecast.statistic not in (MEAN, MINIMUM):
        return text
    values = {
        "units": forecast.period_name_plural,
        "missed": forecast.missed_event_count,
        "count": forecast.low_event_count,
        "threshold": format_amount(format_exact(threshold), forecast),
    }
    if forecast.statistic == MINIMUM:
        misses = _(
            "Of the tested days with a minimum below %(threshold)s, it missed %(missed)s out of %(count)s."
        )
    else:
        misses = _(
            "Of the tested %(units)s with a mean below %(threshold)s, it missed %(missed)s out of %(count)s."
        )
    return f"{text} {misses % values}"


def get_verdict_style(forecast: Forecast) -> str:
    """Return the CSS class of the verdict: a model that misses most low values is not shown as good."""
    low_events = LowEvents(forecast.low_event_count, forecast.missed_event_count)
    return (
        "warning" if low_events.mostly_missed and forecast.verdict_code != "worse" else forecast.verdict_code
    )


def format_fit_time(forecast: Forecast) -> str:
    """Return when the forecast's model was fitted and backtested, and the last day that it saw."""
    if forecast.is_restored:
        text = _("The saved model was tested on %(time)s, with values up to %(day)s.")
    else:
        text = _("The model was fitted and tested on %(time)s, with values up to %(day)s.")
    return text % {
        "time": date_format(timezone.localtime(forecast.tested_at), "j M Y H:i T"),
        "day": date_format(forecast.tested_until, "j M Y"),
    }


def format_amount(number: str, forecast: Forecast) -> str:
    return f"{number} {forecast.parameter.unit}".strip()


def format_notes(forecast: Forecast) -> list[str]:
    return [format_message(Message(code, values)) for code, values in forecast.notes]


def format_period(start: date, frequency: str) -> str:
    """Format the period that begins at `start`, which for an hour is a datetime on the station's clock."""
    if frequency == HOURLY:
        return date_format(start, "j M Y H:i")
    if frequency == "quarterly":
        return _("%(year)s Q%(quarter)s") % {"year": start.year, "quarter": (start.month + 2) // 3}
    return date_format(start, "j M Y" if frequency == "daily" else "M Y")


def format_message(message: Message, templates: Mapping[str, object] = ENGINE_MESSAGES) -> str:
    values = {
        name: format_significant(value) if isinstance(value, float) else value
        for name, value in message.values.items()
    }
    return str(templates[message.code]) % values


@contextmanager
def translate_engine_errors(templates: Mapping[str, object] = ENGINE_MESSAGES) -> Iterator[None]:
    """Convert `Refused` to a `DomainError` in the active language, with `templates` by message code."""
    try:
        yield
    except Refused as refusal:
        raise DomainError(format_message(refusal.note, templates)) from refusal
