"""Settings that differ between daily and hourly steps.

Penalties were chosen on a coarse grid (factors of 3 to 5) by rolling-origin error on river, lake and
estuary networks. The optima are flat: a factor of 3 changes the networks' mean error by under 1 %.
"""

from dataclasses import dataclass

import numpy as np

from forecasting.engine.models.sensor.filters import Floats, Ints
from forecasting.engine.models.sensor.regression import Penalties
from forecasting.engine.models.sensor.series import TEMPERATURE
from forecasting.engine.panel import LAST_HOUR, MAXIMUM, MEAN
from forecasting.engine.periods import HOURS_PER_DAY


@dataclass(frozen=True, kw_only=True)
class StepSettings:
    """Durations and leads are in steps.

    Attributes:
        training_leads: A subset of the default horizon, denser where coefficients change fastest.
        lead_half_lives: Of the exponential curves that, with a constant, span a coefficient over leads.
        covariate_names: The keys of `SensorPanel.covariates` that are read.
        min_observation_count: Observed steps before the first forecast.
        max_age: The longest time from the last observation to an origin.
        max_history: How far before the end of the fit the features start; None for no limit.
        max_origin_count: Training origins per station; more gained under 0.3 %.
        mature_observation_count: Origins with fewer observed steps get proportionally less weight.
        prior_error: Untrained mean absolute error at lead 1, in scales.
        prior_error_exponent: The untrained error grows as lead**exponent.
        optimism, optimism_exponent: Training residuals understate unseen errors, so intervals are widened by
            1 + optimism / days**exponent, with `days` the mean training record. Set for 80 % coverage.
        gap_half_life: After a gap of this length, half of the last default lead's variance is added.
        skew_penalties: None where a regression for the quantiles' shape gave no gain.
    """

    steps_per_day: int
    training_leads: tuple[int, ...]
    lead_half_lives: tuple[float, ...]
    covariate_names: tuple[str, ...]
    min_observation_count: int
    max_age: float
    max_history: int | None
    max_origin_count: int
    mature_observation_count: int
    prior_error: float
    prior_error_exponent: float
    optimism: float
    optimism_exponent: float
    gap_half_life: float
    mean_penalties: Penalties
    spread_penalties: Penalties
    skew_penalties: Penalties | None

    @property
    def default_horizon(self) -> int:
        return self.training_leads[-1]

    def get_training_leads(self, horizon: int) -> Ints:
        """Return `training_leads`, continued to a longer `horizon` in steps of about 30 %."""
        extra_count = max(int(np.ceil(np.log(horizon / self.default_horizon) / np.log(1.3))), 0)
        extra = np.geomspace(self.default_horizon, horizon, extra_count + 1).round().astype(np.int64)
        return np.union1d(self.training_leads, extra)

    def build_lead_basis(self, leads: Ints, horizon: int) -> Floats:
        """Return the curves at `leads`, shape (leads, curves). A long `horizon` adds a slower curve."""
        half_lives = [*self.lead_half_lives, np.inf]
        if horizon > 2 * self.default_horizon:
            half_lives.append(horizon / 2)
        return np.exp2(-(leads[:, None] - 1) / np.array(half_lives))


DAILY = StepSettings(
    steps_per_day=1,
    training_leads=(1, 2, 3, 4, 5, 7, 9, 11, 14),
    lead_half_lives=(1.5, 7),
    covariate_names=(TEMPERATURE, LAST_HOUR, MEAN, MAXIMUM),
    min_observation_count=7,
    max_age=np.inf,
    max_history=None,
    max_origin_count=2000,
    mature_observation_count=365,
    prior_error=1.0,
    prior_error_exponent=0.4,
    optimism=0.06,
    optimism_exponent=0.0,
    gap_half_life=6,
    mean_penalties=Penalties(800, 8000),
    spread_penalties=Penalties(700, 6000),
    skew_penalties=None,
)
HOURLY = StepSettings(
    steps_per_day=HOURS_PER_DAY,
    training_leads=(1, 2, 3, 5, 8, 12, 16, 21, 27, 34, 42, 52, 62, 72),
    lead_half_lives=(1.5, 6, 24),
    covariate_names=(TEMPERATURE,),
    min_observation_count=2 * HOURS_PER_DAY,
    max_age=7 * HOURS_PER_DAY,
    max_history=3 * 365 * HOURS_PER_DAY,
    max_origin_count=2000,
    mature_observation_count=10 * HOURS_PER_DAY,
    prior_error=0.3,
    prior_error_exponent=0.37,
    optimism=0.5,
    optimism_exponent=0.38,
    gap_half_life=20,
    mean_penalties=Penalties(40, 350),
    spread_penalties=Penalties(200, 1400),
    skew_penalties=Penalties(300, 3000),
)


def get_settings(steps_per_day: int) -> StepSettings:
    return HOURLY if steps_per_day == HOURS_PER_DAY else DAILY
