"""Translated text for the codes of the fieldwork engine and of stored results."""

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.common.formatting import format_percent
from research.fieldwork.engine.surfaces import MIN_RMSE_REDUCTION

METHOD_LABELS = {
    "best": _("The best of the three"),
    "kohonen": _("Kohonen ring"),
    "elastic": _("Elastic net"),
    "hopfield": _("Hopfield-Tank"),
}
ALGORITHM_LABELS = {"bayes": _("Bayesian regularisation"), "quickprop": _("Quickprop")}
FIELDWORK_MESSAGES = {
    "too-many-stops": _("A round has at most %(most)s stops, and this one would have %(stops)s."),
    "too-many-for-hopfield": _(
        "The Hopfield-Tank network finds good tours of up to %(most)s stops, and this round has %(stops)s. "
        "Choose another network."
    ),
    "no-valid-tour": _("The Hopfield-Tank network did not settle on a valid tour. Choose another network."),
    "too-few-places": _(
        "A surface needs values at %(least)s or more different places, and these stations have them at "
        "%(places)s in this period."
    ),
    "too-many-places": _("A surface takes at most %(most)s places, and these stations lie at %(places)s."),
    "places-in-line": _("The stations lie in a line, so there is no area between them."),
    "values-all-equal": _("All the stations have the same value, so there is nothing to map."),
}


def format_round_title(stop_count: int) -> str:
    return gettext("Sampling round of %(count)s stops") % {"count": stop_count}


def format_surface_title(parameter: str, first_day: str, last_day: str) -> str:
    values = {"parameter": parameter, "first_day": first_day, "last_day": last_day}
    return gettext("Surface of %(parameter)s, %(first_day)s to %(last_day)s") % values


def format_withheld_reason() -> str:
    message = gettext(
        "No surface is drawn: at stations that were left out in turn, neither had an error at least "
        "%(gain)s smaller than that of the plain mean."
    )
    return message % {"gain": format_percent(MIN_RMSE_REDUCTION)}
