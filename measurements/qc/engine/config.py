"""Settings of the quality-control tests, and their defaults for each parameter."""

import math
from dataclasses import dataclass

HOUR = 3600
DAY = 24 * HOUR
# A flat-line threshold above this would need a longer look-ahead.
MAX_FLAT_LINE_SECONDS = DAY


@dataclass(frozen=True, kw_only=True)
class QcConfig:
    """Settings for one series. Values are in the parameter's unit, and every field is a JSON value.

    The first group holds an administrator's overrides; None derives a threshold from the record.

    Attributes:
        minimum, maximum: Bounds of the range test.
        spike_threshold: Smallest jump into and out of a spike, or into a dropout.
        rate_of_change_threshold: Largest accepted change between consecutive readings.
        flat_line_seconds: Shortest run of identical values that fails.
        disabled_tests: Codes of the tests that do not run.
        min_jump: Lower limit of the derived spike threshold.
        min_relative_jump: The same limit, as a fraction of the recent median absolute value.
        zero_tolerance: Largest absolute value that counts as a dropout's zero.
        plateau_maximum: Values up to this can be constant in nature (anoxia, water under ice).
        protects_lows: Whether a fall is exempt from the rate-of-change test.
        min_value_in_air: Readings below this cannot come from a sensor that is out of the water.
    """

    minimum: float | None = None
    maximum: float | None = None
    spike_threshold: float | None = None
    rate_of_change_threshold: float | None = None
    flat_line_seconds: float | None = None
    disabled_tests: tuple[str, ...] = ()

    min_jump: float = 0.0
    min_relative_jump: float = 0.0
    zero_tolerance: float = 0.0
    plateau_maximum: float = 0.0
    protects_lows: bool = False
    min_value_in_air: float | None = None

    def __post_init__(self) -> None:
        for name in ("spike_threshold", "rate_of_change_threshold", "flat_line_seconds"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise ValueError(f"{name} must be positive and finite, got {value}")
        if self.flat_line_seconds is not None and self.flat_line_seconds > MAX_FLAT_LINE_SECONDS:
            raise ValueError(
                f"flat_line_seconds must be at most {MAX_FLAT_LINE_SECONDS}, got {self.flat_line_seconds}"
            )
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError(f"minimum {self.minimum} exceeds maximum {self.maximum}")


# `min_jump` is about five times a sonde's stated accuracy. In air an oxygen sensor reads saturation,
# which exceeds 5 mg/L (60 %) at any plausible temperature and elevation. In anoxic water it reads a
# constant offset of up to 1 mg/L.
_OXYGEN = QcConfig(
    min_jump=1.0, zero_tolerance=0.05, plateau_maximum=1.0, protects_lows=True, min_value_in_air=5.0
)
_SATURATION = QcConfig(
    min_jump=10.0, zero_tolerance=0.5, plateau_maximum=10.0, protects_lows=True, min_value_in_air=60.0
)
# Storms make real jumps in parameters such as turbidity, so only jumps of several times the level can fail.
_EPISODIC = QcConfig(min_relative_jump=5.0, disabled_tests=("rate_of_change",))
# Rain, flow, depth and radiation both jump and stay constant in nature.
_RANGE_ONLY = QcConfig(disabled_tests=("spike", "rate_of_change", "flat_line", "out_of_water"))
_DEFAULTS = {
    "DO": _OXYGEN,
    "DOsat": _SATURATION,
    "T": QcConfig(min_jump=1.5, plateau_maximum=0.5),
    "pH": QcConfig(min_jump=0.5),
    "EC": QcConfig(min_jump=10.0, min_relative_jump=0.25),
    "Sal": QcConfig(min_jump=1.0, min_relative_jump=0.25, plateau_maximum=1.0),
    "AirT": QcConfig(min_jump=5.0, disabled_tests=("out_of_water",)),
    "Q": _RANGE_ONLY,
    "Stage": _RANGE_ONLY,
    "Depth": _RANGE_ONLY,
    "Rain": _RANGE_ONLY,
    "Radiation": _RANGE_ONLY,
}


def get_default_config(parameter_code: str) -> QcConfig:
    """Return a parameter's defaults, without range bounds. An unknown code gets the most lenient tests."""
    return _DEFAULTS.get(parameter_code, _EPISODIC)
