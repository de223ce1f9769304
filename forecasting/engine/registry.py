"""Every model by name."""

from collections.abc import Mapping
from typing import Any

from forecasting.engine.base import STATE_VERSION, Fitted, Model, Refused
from forecasting.engine.models.auto import Auto
from forecasting.engine.models.lagged.autoregression import Autoregression
from forecasting.engine.models.lagged.base import LaggedModel
from forecasting.engine.models.lagged.fit import LaggedFit
from forecasting.engine.models.lagged.fuzzy import Anfis, Sugeno
from forecasting.engine.models.lagged.narx import Narx, Thesis
from forecasting.engine.models.lagged.regression import Regression
from forecasting.engine.models.seasonal_average import SeasonalAverage
from forecasting.engine.options import get_options

MODELS: dict[str, type] = {
    model.name: model
    for model in (Auto, SeasonalAverage, Thesis, Narx, Autoregression, Regression, Sugeno, Anfis)
}

# Those that can be built, saved and swept in the laboratory.
FAMILIES: dict[str, type] = {name: kind for name, kind in MODELS.items() if issubclass(kind, LaggedModel)}


def build(name: str, /, **config: Any) -> Model:
    """The model `name` with the options `config`.

    Raises `Refused` for an unknown name or option, and for a value outside its limits.
    """
    if name not in MODELS:
        raise Refused("unknown-model", model=name, choices=", ".join(MODELS))
    options = get_options(MODELS[name])
    if unknown := config.keys() - options.keys():
        raise Refused("unknown-option", model=name, option=min(unknown), choices=", ".join(options) or "-")
    return MODELS[name](**config)


def build_lagged(family: str, /, **config: Any) -> LaggedModel:
    """As `build`, for one of the FAMILIES."""
    model = build(family, **config) if family in FAMILIES else None
    if not isinstance(model, LaggedModel):
        raise Refused("unknown-model", model=family, choices=", ".join(FAMILIES))
    return model


def restore(state: Mapping[str, Any], horizon: int | None = None) -> Fitted:
    """The fit with this `state()`, forecasting `horizon` leads, or as many as it was fitted for."""
    if state.get("version") != STATE_VERSION:
        raise Refused("unknown-state-version", version=str(state.get("version")))
    return build(state["model"], **state["config"]).restore_fit(state, horizon)


def restore_lagged(state: Mapping[str, Any]) -> LaggedFit:
    """As `restore`, for the state of one of the FAMILIES."""
    if not isinstance(fit := restore(state), LaggedFit):
        raise Refused("unknown-model", model=state["model"], choices=", ".join(FAMILIES))
    return fit
