"""What a period is called at each frequency, in the singular and after a number."""

from django.utils.translation import pgettext_lazy

PERIOD_NAMES = {
    "hourly": (pgettext_lazy("period", "hour"), pgettext_lazy("period", "hours")),
    "daily": (pgettext_lazy("period", "day"), pgettext_lazy("period", "days")),
    "monthly": (pgettext_lazy("period", "month"), pgettext_lazy("period", "months")),
    "quarterly": (pgettext_lazy("period", "quarter"), pgettext_lazy("period", "quarters")),
    "": (pgettext_lazy("period", "period"), pgettext_lazy("period", "periods")),
}
