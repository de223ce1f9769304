from collections.abc import Mapping

from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from core.common.formatting import format_exact
from measurements.models import QcOverride

# By flag code, in the order of precedence.
FLAG_LABELS = {
    "range": _("Out of range"),
    "out_of_water": _("Out of water"),
    "flat_line": _("Flat line"),
    "spike": _("Spike"),
    "rate_of_change": _("Rate of change"),
}
# By field of `QcOverride`.
THRESHOLD_LABELS = {
    "minimum": _("Lowest accepted value"),
    "maximum": _("Highest accepted value"),
    "spike_threshold": _("Smallest jump of a spike"),
    "rate_of_change_threshold": _("Largest change between readings"),
    "flat_line_hours": _("Hours of a flat line"),
}
SWITCH_LABELS = {True: pgettext_lazy("test", "On"), False: pgettext_lazy("test", "Off")}


def describe_flag_counts(counts: Mapping[str, int]) -> list[str]:
    """Return up to two sentences. `counts` is by the new flag code, where an empty code is a cleared flag."""
    sentences = []
    if items := [f"{label}: {counts[code]}" for code, label in FLAG_LABELS.items() if counts.get(code)]:
        message = _("Readings that quality control flags: %(count)s (%(tests)s).")
        total = sum(count for code, count in counts.items() if code)
        sentences.append(message % {"count": total, "tests": ", ".join(items)})
    if counts.get(""):
        sentences.append(_("Flags that quality control clears: %(count)s.") % {"count": counts[""]})
    return sentences


def describe_override(override: QcOverride) -> list[str]:
    """Return one phrase for each setting that is not inherited."""
    phrases = [
        f"{label}: {format_exact(float(value))}"
        for name, label in THRESHOLD_LABELS.items()
        if (value := getattr(override, name)) is not None
    ]
    return phrases + [
        f"{label}: {SWITCH_LABELS[override.tests[code]]}"
        for code, label in FLAG_LABELS.items()
        if code in override.tests
    ]
