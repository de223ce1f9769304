"""Translated templates for the codes of the engine's messages and refusals."""

from django.utils.translation import gettext_lazy as _

_ISSUING_MESSAGES = {
    "no-values": _("The station has no usable values of %(parameter)s."),
    "too-few-values": _(
        "The record is too short: a forecast needs values in %(least)s periods, and it has %(count)s."
    ),
    "too-little-history": _("The record before this date is too short for the model %(model)s."),
    "too-short-for-network": _(
        "The record is too short for the network, so this forecast is the seasonal average."
    ),
    "fell-back": _(
        "The network clearly lost to the seasonal average on this station's past, "
        "so this forecast lies halfway between the two."
    ),
    "too-short-for-hours": _("The record is too short for the model, so this forecast repeats the last day."),
    "fell-back-to-last-day": _(
        "The model clearly lost to repeating the last day on this station's past, "
        "so this forecast lies halfway between the two."
    ),
    "hourly-needs-auto": _("The model %(model)s cannot forecast hourly data. Use auto."),
    "hourly-record-stale": _(
        "An hourly forecast needs values in at least %(least)s hours of the last %(days)s days."
    ),
    "hidden-layer-unused": _(
        "For daily and hourly data auto has no hidden layer, so its options did not affect this forecast."
    ),
    "unsampled-seasons": _(
        "Periods of this forecast in a season that is not sampled here: %(count)s. "
        "Their values could not be tested."
    ),
}


_INPUT_MESSAGES = {
    "input-used": _("This forecast uses the forecast of %(input)s issued on %(issued)s."),
    "input-issue-partial": _(
        "The forecast of %(input)s issued on %(issued)s covers only %(count)s of the %(total)s days. "
        "On the others, %(input)s is assumed to return toward its seasonal normal."
    ),
    "input-issue-stale": _(
        "The latest forecast of %(input)s, issued on %(issued)s, is too old, so it was not used."
    ),
    "input-issue-missing": _(
        "A forecast of %(input)s would help here, but none covers these days, so none was used."
    ),
    "input-not-helpful": _(
        "The forecast of %(input)s was not used, because %(input)s did not lower the error on this "
        "station's held-out data."
    ),
    "input-not-observed": _(
        "The forecast of %(input)s was not used, because the station has too few measurements of %(input)s "
        "to learn its effect."
    ),
    "upstream-used": _("This forecast uses the latest readings of the upstream station %(station)s."),
    "scenario-unsupported-input": _(
        "This station's record shows no effect of %(input)s to base a scenario on."
    ),
    "scenario-out-of-range": _(
        "%(input)s of %(value)s is far outside what this station has seen at this time of the year. "
        "Keep it from %(least)s to %(most)s."
    ),
}


_NETWORK_MESSAGES = {
    "unknown-model": _("There is no model “%(model)s”. Choose from: %(choices)s."),
    "unknown-option": _("The model %(model)s has no option “%(option)s”. Its options are: %(choices)s."),
    "bad-choice": _("%(option)s cannot be “%(value)s”. Choose from: %(choices)s."),
    "bad-number": _("%(option)s must be a number from %(least)s to %(most)s, not “%(value)s”."),
    "bad-whole-number": _("%(option)s must be a whole number from %(least)s to %(most)s, not “%(value)s”."),
    "bad-inputs": _("The inputs must be a list of parameter codes, not “%(inputs)s”."),
    "bad-delays": _("“%(delays)s” is no set of delays. Write first:last or first:step:last, as in 4:4:40."),
    "delay-too-long": _("The delays “%(delays)s” reach too far back: the limit is %(most)s periods."),
    "too-many-delays": _("“%(delays)s” gives too many delays: the limit is %(most)s."),
    "feedback-delay-zero": _("Feedback delays start at 1, because a value cannot be predicted from itself."),
    "inputs-without-delays": _("The inputs need at least one input delay."),
    "nothing-to-read": _("The model needs a feedback delay, or an input that the station has measured."),
    "too-many-columns": _("The inputs and delays make %(columns)s columns: the limit is %(most)s."),
    "too-many-weights": _("The networks would have %(weights)s weights in all: the limit is %(most)s."),
    "design-too-large": _("%(rows)s rows by %(columns)s columns are too many: the limit is %(most)s values."),
    "too-large-for-lm": _(
        "Levenberg-Marquardt needs either the rows (%(rows)s) or the weights (%(weights)s) to be at most "
        "%(most)s. Use a smaller network, or scaled conjugate gradient."
    ),
    "no-derivative": _(
        "The %(activation)s function has no derivative, so gradient training (%(algorithm)s) cannot use it. "
        "Choose another activation function, or in the model builder train the output layer alone (elm)."
    ),
    "unknown-state-version": _("The model was saved in format %(version)s, which this version cannot read."),
    "other-series": _("This model was trained on %(frequency)s %(parameter)s, and can forecast only that."),
    "horizon-beyond-fit": _("This model was trained for %(most)s leads, and cannot forecast %(horizon)s."),
    "thesis-not-daily": _("The thesis's model needs quarterly or monthly data. For daily data, use auto."),
    "too-short-for-delays": _(
        "The record's %(count)s values are too few for even the shortest delay, %(delay)s periods."
    ),
    "inputs-never-measured": _("Left out, because this station has not measured them: %(inputs)s."),
    "inputs-rarely-measured": _("Left out, because this station has hardly measured them: %(inputs)s."),
    "delays-cut": _(
        "The record is too short for the delays, so they were cut to %(input)s for the inputs and "
        "%(feedback)s for the feedback."
    ),
    "delays-unsupported": _(
        "The record is too short for these delays. It supports %(input)s for the inputs and "
        "%(feedback)s for the feedback."
    ),
    "backtest-delays-cut": _(
        "At %(count)s of the backtest's %(total)s past dates the record was still too short for the longest "
        "delays, so it tested a model with delays of at most %(delay)s there."
    ),
    "backtest-inputs-missing": _(
        "At %(count)s of the backtest's %(total)s past dates the record could not yet support some of these "
        "inputs, so it tested a model without them there: %(inputs)s."
    ),
    "sweep-size": _("A sweep makes from 1 to %(most)s fits, and this one would make %(fits)s."),
    "outliers-clipped": _(
        "Isolated values far outside the rest of the record, which the model read as the edge of the "
        "usual range: %(count)s. The latest is %(parameter)s %(value)s, in the period from %(date)s."
    ),
    "gaps-filled": _("%(percent)s in 100 of the delayed values were gaps, filled from the seasonal cycle."),
    "inputs-seasonal-beyond": _(
        "Beyond lead %(lead)s the inputs are not yet measured, so they take their seasonal values."
    ),
    "estimate-not-forecast": _(
        "This model reads inputs at delay 0, so it estimates the present period and cannot forecast."
    ),
}


_STUDY_MESSAGES = {
    "moving-average-delays": _(
        "A moving average needs delays with no step between them, and feedback delays from 1 to at least 4, "
        "such as 1:8."
    ),
    "too-many-consequents": _(
        "The rules would have %(count)s coefficients: the limit is %(most)s. Use fewer rules or delays."
    ),
    "too-few-to-correlate": _(
        "Correlations need values in at least %(least)s periods, and the record has %(count)s."
    ),
    "too-few-origins": _("It could forecast from only %(count)s of the %(most)s past dates."),
    "nothing-to-compare": _("The record is too short to hold any period back, so no model can be tested."),
    "too-few-whole-days": _(
        "The study needs %(least)s days with release, inflow and storage at every delay, "
        "and the record has %(count)s."
    ),
}


ENGINE_MESSAGES = _ISSUING_MESSAGES | _INPUT_MESSAGES | _NETWORK_MESSAGES | _STUDY_MESSAGES
