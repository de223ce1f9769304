"""Which series and delays a station's record can support."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forecasting.engine.base import Message, Refused
from forecasting.engine.models.lagged.delays import format_delays
from forecasting.engine.models.lagged.input_sets import SEASON
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Ints

TARGET_ROWS = 12  # delays are cut to leave this many
MIN_ROWS = 4
MIN_INPUT_SHARE = 0.1  # of the target's number of values


@dataclass(frozen=True)
class Layout:
    target: str
    inputs: tuple[str, ...]
    input_delays: tuple[int, ...]
    feedback_delays: tuple[int, ...]

    @property
    def series(self) -> tuple[str, ...]:
        return (self.target, *self.inputs)

    @property
    def measured_inputs(self) -> tuple[str, ...]:
        return tuple(code for code in self.inputs if code != SEASON)

    @property
    def longest(self) -> int:
        return max((*self.input_delays, *self.feedback_delays))

    @property
    def columns(self) -> tuple[tuple[str, int], ...]:
        """The series and the delay of each column of the design matrix, feedback first."""
        feedback = [(self.target, delay) for delay in self.feedback_delays]
        return (*feedback, *((code, delay) for code in self.inputs for delay in self.input_delays))

    @cached_property
    def taps(self) -> tuple[Ints, Ints]:
        """`columns` as two arrays: the index into `series`, and the delay."""
        counts = [len(self.feedback_delays)] + [len(self.input_delays)] * len(self.inputs)
        delays = self.feedback_delays + self.input_delays * len(self.inputs)
        return np.repeat(np.arange(len(counts)), counts), np.array(delays)

    @property
    def is_estimate(self) -> bool:
        """Whether it reads an input of the very period that it predicts."""
        return 0 in self.input_delays and bool(self.measured_inputs)

    def describe_horizon(self, horizon: int) -> tuple[Message, ...]:
        """What a forecast of so many leads cannot know."""
        if self.is_estimate:
            return (Message("estimate-not-forecast"),)
        if self.measured_inputs and horizon > self.input_delays[0]:
            return (Message("inputs-seasonal-beyond", {"lead": self.input_delays[0]}),)
        return ()

    def select_periods(self, observed: Ints) -> Ints:
        """Those of the target's observed periods whose delays all fall within its record."""
        return observed[observed - self.longest >= observed[:1]]


def select_supported_layout(requested: Layout, panel: Panel) -> tuple[Layout, list[Message]]:
    """`wanted` without the inputs that the station lacks and the delays that its record is too short for."""
    observed = panel.get_observed_periods(0)
    if len(observed) <= MIN_ROWS:
        raise Refused("too-few-values", count=len(observed), least=MIN_ROWS + 1)
    counts = {code: np.isfinite(panel.values.get(code, np.nan)).sum() for code in requested.measured_inputs}
    never = [code for code, count in counts.items() if not count]
    min_count = max(MIN_ROWS, MIN_INPUT_SHARE * len(observed))
    rarely = [code for code, count in counts.items() if 0 < count < min_count]
    notes = [
        Message(code, {"inputs": ", ".join(dropped)})
        for code, dropped in (("inputs-never-measured", never), ("inputs-rarely-measured", rarely))
        if dropped
    ]
    inputs = tuple(code for code in requested.inputs if code not in never + rarely)
    lines = (requested.input_delays if inputs else (), requested.feedback_delays)
    if not any(lines):
        raise Refused("nothing-to-read")

    shortest = min((*lines[0], *lines[1]))
    reach = max(shortest, observed[-min(TARGET_ROWS, len(observed))] - observed[0])
    input_delays, feedback_delays = (tuple(delay for delay in line if delay <= reach) for line in lines)
    layout = Layout(requested.target, inputs if input_delays else (), input_delays, feedback_delays)
    if len(layout.select_periods(observed)) < MIN_ROWS:
        raise Refused("too-short-for-delays", count=len(observed), delay=shortest)
    if (input_delays, feedback_delays) != lines:
        cut = {"input": format_delays(input_delays) or "-", "feedback": format_delays(feedback_delays) or "-"}
        notes.append(Message("delays-cut", cut))
    return layout, notes


def describe_reductions(latest: Layout, tested: Sequence[Layout]) -> tuple[Message, ...]:
    """Notes on the delays and inputs of `latest` that `tested`, the layout at each past origin, lacked."""
    notes = []
    if longest_delays := [layout.longest for layout in tested if layout.longest < latest.longest]:
        values = {"count": len(longest_delays), "total": len(tested), "delay": max(longest_delays)}
        notes.append(Message("backtest-delays-cut", values))
    if missing := [codes for layout in tested if (codes := set(latest.inputs) - set(layout.inputs))]:
        inputs = ", ".join(sorted(set().union(*missing)))
        notes.append(
            Message(
                "backtest-inputs-missing", {"count": len(missing), "total": len(tested), "inputs": inputs}
            )
        )
    return tuple(notes)
