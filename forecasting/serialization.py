"""A forecast's fit and backtest, stored as JSON and NumPy arrays. Nothing is pickled."""

import io
import json
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from forecasting.engine.base import FitSummary, Message, Prediction
from forecasting.engine.evaluation.metrics import LeadScore, LowValues, score_leads, score_low_values
from forecasting.engine.results import Backtest, ForecastResult
from forecasting.models import Evidence, StationFit

FORMAT = 1
ERRORS_PREFIX = "errors-"  # of the arrays with each subset's error by epoch


class BacktestSummary(NamedTuple):
    by_lead: list[LeadScore]
    low_values: LowValues | None


def summarize_backtest(backtest: Backtest, threshold: float | None) -> BacktestSummary:
    low_values = None if threshold is None else score_low_values(backtest, threshold)
    return BacktestSummary(score_leads(backtest), low_values)


def pack_summary(summary: BacktestSummary) -> bytes:
    by_lead = [list(vars(score).values()) for score in summary.by_lead]
    return pack_state({"by_lead": by_lead, "low_values": summary.low_values and vars(summary.low_values)})


def unpack_summary(packed: bytes | memoryview) -> BacktestSummary:
    state = unpack_state(packed)
    low_values = state["low_values"] and LowValues(**state["low_values"])
    return BacktestSummary([LeadScore(*row) for row in state["by_lead"]], low_values)


def pack_state(state: Mapping[str, Any]) -> bytes:
    return zlib.compress(json.dumps(state, separators=(",", ":")).encode())


def unpack_state(packed: bytes | memoryview) -> dict[str, Any]:
    return json.loads(zlib.decompress(packed))


def serialize_notes(notes: Iterable[Message]) -> list[list[Any]]:
    return [[note.code, dict(note.values)] for note in notes]


def pack_evidence(result: ForecastResult) -> tuple[dict[str, Any], bytes]:
    """Return the `description` and the `arrays` of an `Evidence` or a `StationFit`."""
    training, backtest = result.training, result.backtest
    arrays: dict[str, np.ndarray] = {
        "periods": training.periods,
        "subset": training.subset,
        "fit": np.array([training.observed, training.fitted]),
        "origins": backtest.origins,
        "observed": backtest.observed,
        **{
            name: np.dstack([prediction.mean, prediction.quantiles]).astype(np.float32)
            for name, prediction in (("model", backtest.model), ("baseline", backtest.baseline))
        },
        **{f"{ERRORS_PREFIX}{subset}": np.array(errors) for subset, errors in training.errors.items()},
    }
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    description = {"format": FORMAT, "weights": int(training.weights), "inputs": list(training.inputs)}
    return description, file.getvalue()


def unpack_evidence(evidence: Evidence | StationFit) -> tuple[FitSummary, Backtest]:
    assert evidence.arrays and evidence.description
    arrays = dict(np.load(io.BytesIO(evidence.arrays)))
    training = FitSummary(
        periods=arrays["periods"],
        observed=arrays["fit"][0],
        fitted=arrays["fit"][1],
        subset=arrays["subset"],
        weights=evidence.description["weights"],
        errors={
            name.removeprefix(ERRORS_PREFIX): errors.tolist()
            for name, errors in arrays.items()
            if name.startswith(ERRORS_PREFIX)
        },
        inputs=tuple(evidence.description["inputs"]),
    )
    model, baseline = (arrays[name].astype(float) for name in ("model", "baseline"))
    model_prediction, baseline_prediction = (
        Prediction(table[..., 0], table[..., 1:]) for table in (model, baseline)
    )
    return training, Backtest(arrays["origins"], arrays["observed"], model_prediction, baseline_prediction)
