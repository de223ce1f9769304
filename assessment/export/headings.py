"""The workbook's column headings. In English they are the names that the CSV files use."""

import re

from django.utils.translation import pgettext, pgettext_lazy

_HEADINGS = {
    "code": pgettext_lazy("workbook column", "code"),
    "name": pgettext_lazy("workbook column", "name"),
    "basin": pgettext_lazy("workbook column", "basin"),
    "water_body": pgettext_lazy("workbook column", "water_body"),
    "water_body_type": pgettext_lazy("workbook column", "water_body_type"),
    "latitude": pgettext_lazy("workbook column", "latitude"),
    "longitude": pgettext_lazy("workbook column", "longitude"),
    "do": pgettext_lazy("workbook column", "do"),
    "do_qualifier": pgettext_lazy("workbook column", "do_qualifier"),
    "do_kind": pgettext_lazy("workbook column", "do_kind"),
    "do_date": pgettext_lazy("workbook column", "do_date"),
    "dormant": pgettext_lazy("workbook column", "dormant"),
    "class_year": pgettext_lazy("workbook column", "class_year"),
    "class_deciding": pgettext_lazy("workbook column", "class_deciding"),
    "class_samples": pgettext_lazy("workbook column", "class_samples"),
    "class_scheme": pgettext_lazy("workbook column", "class_scheme"),
    "risk": pgettext_lazy("workbook column", "risk"),
    "risk_threshold": pgettext_lazy("workbook column", "risk_threshold"),
    "risk_date": pgettext_lazy("workbook column", "risk_date"),
    "risk_past": pgettext_lazy("workbook column", "risk_past"),
    "risk_statistic": pgettext_lazy("workbook column", "risk_statistic"),
    "station": pgettext_lazy("workbook column", "station"),
    "date": pgettext_lazy("workbook column", "date"),
    "depth": pgettext_lazy("workbook column", "depth"),
    "year": pgettext_lazy("workbook column", "year"),
    "station_class": pgettext_lazy("workbook column", "station_class"),
    "deciding": pgettext_lazy("workbook column", "deciding"),
    "group": pgettext_lazy("workbook column", "group"),
    "group_class": pgettext_lazy("workbook column", "group_class"),
    "parameter": pgettext_lazy("workbook column", "parameter"),
    "mean": pgettext_lazy("workbook column", "mean"),
    "unit": pgettext_lazy("workbook column", "unit"),
    "samples": pgettext_lazy("workbook column", "samples"),
    "computed": pgettext_lazy("workbook column", "computed"),
    "statistic": pgettext_lazy("workbook column", "statistic"),
    "value": pgettext_lazy("workbook column", "value"),
    "value_low": pgettext_lazy("workbook column", "value_low"),
    "value_high": pgettext_lazy("workbook column", "value_high"),
    "criterion": pgettext_lazy("workbook column", "criterion"),
    "side": pgettext_lazy("workbook column", "side"),
    "limit": pgettext_lazy("workbook column", "limit"),
    "sample_count": pgettext_lazy("workbook column", "sample_count"),
    "exceedance_count": pgettext_lazy("workbook column", "exceedance_count"),
    "result": pgettext_lazy("workbook column", "result"),
    "standard": pgettext_lazy("workbook column", "standard"),
    "scheme": pgettext_lazy("workbook column", "scheme"),
    "covers_year": pgettext_lazy("workbook column", "covers_year"),
    "lead": pgettext_lazy("workbook column", "lead"),
    "model": pgettext_lazy("workbook column", "model"),
    "frequency": pgettext_lazy("workbook column", "frequency"),
    "chance_below_threshold": pgettext_lazy("workbook column", "chance_below_threshold"),
    "unsampled": pgettext_lazy("workbook column", "unsampled"),
    "forecast_statistic": pgettext_lazy("workbook column", "forecast_statistic"),
    "past": pgettext_lazy("workbook column", "past"),
    "class": pgettext_lazy("workbook column", "class"),
}


def translate_heading(name: str) -> str:
    """Return `name` itself where it has no translation."""
    if match := re.fullmatch(r"q(\d\d)", name):
        return pgettext("workbook column", "q%(percentile)s") % {"percentile": match[1]}
    if match := re.fullmatch(r"class_([IV]+)", name):
        return pgettext("workbook column", "class_%(numeral)s") % {"numeral": match[1]}
    return str(_HEADINGS.get(name, name))
