"""Translated labels of families, options, choices and checks. A missing label falls back to the code."""

from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from forecasting.models.activation import FUNCTIONS

# Family -> (label, description)
FAMILIES: dict[str, tuple[Any, Any]] = {
    "narx": (
        _("Neural network"),
        _("One hidden layer over delayed values: a NARX, or without inputs a NAR."),
    ),
    "ar": (_("Autoregression"), _("AR, ARX or ARMA, of the order that FPE or AIC prefers.")),
    "regression": (
        _("Regression"),
        _("Multiple regression on delayed values, keeping the significant terms."),
    ),
    "sugeno": (_("Sugeno"), _("Fuzzy rules with fixed memberships, each with a linear equation.")),
    "anfis": (_("ANFIS"), _("Fuzzy rules whose memberships are learnt too.")),
}

# Option -> (label, help text)
OPTIONS: dict[str, tuple[Any, Any]] = {
    "inputs": (
        _("Inputs"),
        _("VS-1, VS-2 and VS-3 are the thesis's sets. With none, the target's own past is used."),
    ),
    "delays": (_("Delays"), _("For inputs and feedback alike. 1:4 is 1, 2, 3, 4 and 4:4:12 is 4, 8, 12.")),
    "input_delays": (_("Input delays"), _("In periods: 1:4 is 1, 2, 3, 4 and 4:4:12 is 4, 8, 12.")),
    "feedback_delays": (_("Feedback delays"), _("Of the target's own past values.")),
    "anomalies": (
        _("Learn departures from the seasonal cycle"),
        _("The thesis learns the values themselves."),
    ),
    "split": (
        _("Split"),
        _("A random split flatters a model, since it has seen each test row's neighbours."),
    ),
    "validation_share": (_("Validation share"), ""),
    "test_share": (_("Test share"), ""),
    "seed": (_("Seed"), _("The same data and seed give the same model.")),
    "hidden": (_("Hidden units"), ""),
    "activation": (_("Activation function"), ""),
    "slope": (_("Slope"), ""),
    "algorithm": (_("Training algorithm"), ""),
    "restarts": (_("Restarts"), _("Networks from different first weights, averaged.")),
    "max_epochs": (_("Most epochs"), ""),
    "early_stopping": (
        _("Stop early"),
        _("When the validation error stops falling. Bayesian training has no need to."),
    ),
    "weight_decay": (_("Weight decay"), ""),
    "learning_rate": (_("Learning rate"), _("For backpropagation and Quickprop.")),
    "criterion": (_("Criterion for the order"), _("Order p reads the first p delays of each series.")),
    "moving_average": (
        _("Highest moving-average order"),
        _("With 0 the model is an AR, or with inputs an ARX."),
    ),
    "significance": (_("Significance level"), _("A term with a larger p-value is dropped.")),
    "sets": (_("Fuzzy sets"), _("For each delayed value.")),
    "most_rules": (_("Most rules"), _("If the sets have more combinations, the rules come from clusters.")),
    "momentum": (_("Momentum"), _("For backpropagation.")),
}

CHOICES = FUNCTIONS | {
    "lm": _("Levenberg-Marquardt"),
    "bayes": _("Bayesian regularisation"),
    "scg": _("Scaled conjugate gradient"),
    "rprop": _("RPROP"),
    "quickprop": _("Quickprop"),
    "backprop": _("Backpropagation with momentum"),
    "elm": _("Output layer only (ELM)"),
    "fpe": _("Final prediction error (FPE)"),
    "aic": _("Akaike's information criterion (AIC)"),
    "time": _("In time order"),
    "random": _("At random, as in the thesis"),
    "season": _("Season"),
}

# Check code -> (statistic, comment on a pass, comment on a failure)
CHECKS = {
    "rows-per-weight": (
        _("Training rows for each weight"),
        _("There are more rows than weights."),
        _("With more weights than rows, a model can fit anything."),
    ),
    "overfitting": (
        _("RMSE of held-out rows over training rows"),
        _("It does about as well on rows that it did not learn from."),
        _("It has learnt its training rows by heart, or the river has changed."),
    ),
    "bias": (
        _("Bias on held-out rows, in standard errors"),
        _("It runs neither high nor low."),
        _("It runs steadily high or low."),
    ),
    "autocorrelation": (
        _("Error autocorrelation, p-value"),
        _("One error says nothing of the next."),
        _("The errors follow a pattern: try other feedback delays."),
    ),
    "cross-correlation": (
        _("Input-error cross-correlation, p-value"),
        _("The inputs hold nothing more that is plain to see."),
        _("An input still explains the errors: try other input delays."),
    ),
    "skill": (
        _("Backtest RMSE over the seasonal average's"),
        _("Its error on unseen periods was no larger than the seasonal average's."),
        _("The seasonal average forecast unseen periods better."),
    ),
    "coverage": (
        _("Share of unseen values between q10 and q90"),
        _("The intervals are about as wide as they should be."),
        _("The intervals are too narrow or too wide."),
    ),
}


def get_family_label(family: str) -> str:
    return str(FAMILIES.get(family, (family,))[0])


def get_option_label(option: str) -> str:
    return str(OPTIONS.get(option, (option,))[0])


def format_option_value(option: str, value: Any) -> str:
    if isinstance(value, bool):
        return gettext("Yes") if value else gettext("No")
    if option == "inputs":
        return ", ".join(str(CHOICES.get(code, code)) for code in value) or gettext("None")
    return str(CHOICES.get(value, value)) or gettext("None")
