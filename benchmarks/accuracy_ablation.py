"""Monthly and quarterly `auto` without one of its parts, patched out inside a context manager."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

from forecasting.engine.models.auto import features, model, network
from forecasting.engine.models.auto.feature_batch import FeatureBatch
from forecasting.engine.models.auto.kalman import DEFAULT_FILTER
from forecasting.engine.transform import Transform

FEATURE_GROUPS = ("delays", "seasons", "network", "spread")


@contextmanager
def remove_feature_group(group: str) -> Iterator[None]:
    """Without the features named "group/..."."""
    draw_training_set = model.draw_training_set

    def filter_names[T](values: dict[str, T]) -> dict[str, T]:
        return {name: value for name, value in values.items() if not name.startswith(f"{group}/")}

    def draw_without_group(*arguments: Any) -> Any:
        if training_set := draw_training_set(*arguments):
            batch: FeatureBatch = training_set.batch
            batch = replace(batch, features=filter_names(batch.features), spread=filter_names(batch.spread))
            return replace(training_set, batch=batch)
        return None

    with (
        patch.object(model, "draw_training_set", draw_without_group),
        patch.object(network, "HIDDEN_FEATURES", tuple(filter_names(dict.fromkeys(network.HIDDEN_FEATURES)))),
        patch.object(network, "HIDDEN_SPREAD", tuple(filter_names(dict.fromkeys(network.HIDDEN_SPREAD)))),
    ):
        yield


PARTS = {
    "training": partial(patch.object, model, "draw_training_set", return_value=None),
    "filters": partial(patch.object, features, "FILTER_BANK", [DEFAULT_FILTER]),
    "transform": partial(patch.object, Transform, "from_values", return_value=Transform()),
    "inputs": partial(patch.object, features, "INPUTS", {}),
    "hidden": partial(patch.object, network, "_add_hidden_layer", lambda linear_path, *_: linear_path),
    **{group: partial(remove_feature_group, group) for group in FEATURE_GROUPS},
}


def remove_part(part: str) -> AbstractContextManager[Any]:
    """Fit and predict inside the context to get `auto` without `part`, a key of PARTS."""
    return PARTS[part]()
