"""Features of an hourly series: level, daily cycle, tides, volatility and water temperature."""

from itertools import pairwise

import numpy as np

from forecasting.engine.models.sensor.climatology import YEAR_DAYS, compute_daily_means, fit_climatology
from forecasting.engine.models.sensor.daily_cycle import (
    LONG_TERM_DAYS,
    RECENT_PROFILE_DAYS,
    REGIME_DAYS,
    SEASON_PROFILE_DAYS,
    WEEK_PROFILE_DAYS,
    compute_daily_mean,
    compute_profile,
    decompose_series,
    filter_hours,
)
from forecasting.engine.models.sensor.filters import (
    Floats,
    Ints,
    build_harmonic_basis,
    compute_complete_ewma,
    fill_forward,
    fill_gaps,
    shift_series,
    slice_with_padding,
)
from forecasting.engine.models.sensor.series import TEMPERATURE, FeatureBatch, StationSeries
from forecasting.engine.models.sensor.tide_features import build_tide_features
from forecasting.engine.models.sensor.volatility import (
    compress_magnitude,
    compute_excess,
    compute_long_term_volatility,
    compute_recent_volatility,
)
from forecasting.engine.periods import HOURS_PER_DAY

DAY = HOURS_PER_DAY
TAP_HALF_LIVES = (2, 6, DAY, 3 * DAY, 10 * DAY)  # hours
# The untrained forecast is level + weekly profile + the current departure from both, which decays per hour
# to a lasting share. Training corrects all of it.
DEPARTURE_DECAY, LASTING_SHARE = 0.9, 0.3
MAX_COVARIATE_AGE_HOURS = 2
# A von Mises kernel over the hours of the day, about 6 hours wide at half height.
_SMOOTHER = np.exp(2.5 * np.cos(2 * np.pi / DAY * (np.arange(DAY)[:, None] - np.arange(DAY))))
SMOOTHER = (_SMOOTHER / _SMOOTHER.sum(axis=1, keepdims=True)).astype(np.float32)


def build_hourly_features(
    series: StationSeries, origins: Ints, leads: Ints, first_index: int
) -> FeatureBatch:
    """Build features at `origins` (indices into `series`) for `leads` (hours), reading nothing later.

    Hours before `first_index`, a multiple of 24, enter only the climatology, which bounds the cost. Every
    origin must be at least 23 hours after it.
    """
    return _HourlyFeatureBuilder(series, origins, leads, first_index).build_batch()


class _HourlyFeatureBuilder:
    """Holds the filtered series that the groups of features share. Features are in units of `scale`."""

    def __init__(self, series: StationSeries, origins: Ints, leads: Ints, first_index: int) -> None:
        self.series, self.leads, self.first_index = series, leads, first_index
        self.stop_index = -(-len(series.target) // DAY) * DAY
        self.hours = filter_hours(slice_with_padding(series.target, first_index, self.stop_index))
        self.origins = origins - first_index
        self.last_day = self.origins + np.arange(1 - DAY, 1)[:, None]  # (24, origins)
        self.lead_rows = (leads - 1) % DAY  # the row of `last_day` with each lead's hour of the day
        self.long_term = self.hours.volatility[self.origins]
        self.scale = np.sqrt(self.hours.regime[self.origins] * self.long_term)
        self.mean_features: dict[str, Floats] = {}
        self.spread_features: dict[str, Floats] = {}

    def build_batch(self) -> FeatureBatch:
        departure = (self.hours.adjusted - self.hours.level)[self.origins]
        cycle = self._add_daily_cycle()
        self._add_level(departure / self.scale)
        self._add_climatology()
        self.mean_features |= build_tide_features(self.hours, self.origins, self.leads, self.scale)
        if TEMPERATURE in self.series.covariates:
            self._add_temperature()
        persistence = LASTING_SHARE + (1 - LASTING_SHARE) * DEPARTURE_DECAY ** self.leads[:, None]
        base = self.hours.level[self.origins] + self.scale * cycle + departure * persistence
        return FeatureBatch(base, self.scale, self.long_term, self.mean_features, self.spread_features)

    def _get_last_day(self, values: Floats, unit: Floats) -> Floats:
        """Return the last 24 hours of `values` (hours,) minus their mean, over `unit`; (24, origins)."""
        window = values[self.last_day]
        return ((window - window.mean(axis=0)) / unit).astype(np.float32)

    def _add_profile(self, name: str, window: Floats) -> None:
        """Add a cycle (24, origins) at each lead's hour of the day, and at the origin's."""
        self.mean_features[name] = window[self.lead_rows]
        self.mean_features[f"{name}/origin"] = window[-1]

    def _add_daily_cycle(self) -> Floats:
        """Add the differences between profiles, and return the weekly profile at each lead."""
        recent_profile = compute_profile(self.hours.departures, RECENT_PROFILE_DAYS, self.hours.week_profile)
        season, week, recent, yesterday = (
            self._get_last_day(profile, self.scale)
            for profile in (
                self.hours.season_profile,
                self.hours.week_profile,
                recent_profile,
                self.hours.filled - self.hours.level,
            )
        )
        self._add_profile("cycle/week", 0.3 * week)
        self._add_profile("cycle/season", season - week)
        self._add_profile("cycle/recent", recent - week)
        self._add_profile("cycle/yesterday", yesterday - recent)
        amplitude = np.abs(week).mean(axis=0) + np.float32(0.2)
        amplitude_ratio = np.log(np.abs(yesterday).mean(axis=0) / amplitude + np.float32(0.2))
        cycle, smoother = week[self.lead_rows], SMOOTHER[self.lead_rows]
        self.mean_features |= {
            "cycle/smooth_week": 0.5 * smoother @ week,
            "cycle/smooth_recent": smoother @ (recent - season),
            "cycle/smooth_yesterday": smoother @ self._get_last_day(self.hours.adjusted, self.scale),
            "cycle/amplitude_ratio": amplitude_ratio,
            "cycle/week*amplitude_ratio": 0.6 * cycle * amplitude_ratio,
        }
        volatility = compute_profile(self.hours.changes / self.hours.volatility, SEASON_PROFILE_DAYS, 1.0)[
            self.last_day
        ]
        volatility = np.log((volatility + 0.05) / (volatility.mean(axis=0) + 0.05), dtype=np.float32)
        self.spread_features |= {
            "cycle/amplitude": np.log(amplitude),
            "cycle/shape": 0.5 * cycle / amplitude,
            "cycle/disagreement": compress_magnitude(2 * self.mean_features["cycle/recent"]),
            "cycle/volatility": volatility[self.lead_rows],
            "cycle/volatility_at_origin": volatility[-1],
        }
        return cycle

    def _compute_moves(self, adjusted: Floats, level: Floats, unit: Floats) -> dict[str, Floats]:
        """Return differences of successive taps of `adjusted` (hours,), over `unit` (origins,)."""
        origins = self.origins
        taps = [compute_complete_ewma(adjusted, half_life, origins) for half_life in TAP_HALF_LIVES]
        taps = [adjusted[origins], *taps[:2], level[origins], *taps[2:]]
        names = ("2h", "6h", "24h", "1d", "3d", "10d")
        moves = {
            name: (newer - older) / unit for name, (newer, older) in zip(names, pairwise(taps), strict=True)
        }
        return moves | {"1h": (adjusted[origins] - adjusted[origins - 1]) / unit}

    def _add_level(self, departure: Floats) -> None:
        """Add the level's moves, modulated by the hour, the season, volatility and roughness."""
        origins, scale = self.origins, self.scale
        moves = self._compute_moves(self.hours.adjusted, self.hours.level, scale)
        days = moves["1d"] + moves["3d"]
        hourly_changes = np.abs(np.diff(self.hours.adjusted, prepend=np.nan)) + 0 * self.hours.values
        hours, day, week = (
            compute_recent_volatility(hourly_changes, self.hours.volatility / 4, half_life, origins)
            for half_life in (3, DAY, REGIME_DAYS * DAY)
        )
        periods = self.series.start + self.first_index + origins
        hour_cosine, hour_sine = build_harmonic_basis(periods, DAY, 1).T
        year_cosine, year_sine = build_harmonic_basis(periods, YEAR_DAYS * DAY, 1).T / 2
        modulators = {
            "hour_cosine": hour_cosine,
            "hour_sine": hour_sine,
            "year_cosine": year_cosine,
            "year_sine": year_sine,
            "volatility": np.log(self.hours.regime[origins] / self.long_term),
            "roughness": np.log(3 * week / self.hours.regime[origins]),
        }
        modulated = {"2h": moves["2h"], "departure": departure, "days": days}
        self.mean_features |= moves | {
            "previous_hour": (self.hours.adjusted[origins - 1] - self.hours.adjusted[origins - 2]) / scale,
            "daily_change": (self.hours.level[origins] - self.hours.level[np.maximum(origins - DAY, 0)])
            / scale,
            "large_departure": compute_excess(departure, 2),
            "large_days": compute_excess(days, 2),
            "10d*year_cosine": moves["10d"] * year_cosine,
            "10d*year_sine": moves["10d"] * year_sine,
            "departure*shape": departure.astype(np.float32) * self.spread_features["cycle/shape"],
        }
        for name, feature in modulated.items():
            self.mean_features |= {f"{name}*{key}": feature * factor for key, factor in modulators.items()}
        event, season = (
            compute_recent_volatility(self.hours.changes, self.hours.volatility, half_life, origins)
            for half_life in (DAY, 30 * DAY)
        )
        observed_days = np.isfinite(self.series.target).cumsum()[self.first_index + origins] / DAY
        self.spread_features |= modulators | {
            "intercept": np.full(len(origins), 3.0),
            "event_volatility": np.log(event / scale),
            "season_volatility": np.log(season / scale),
            "hours_roughness": np.log(3 * hours / scale),
            "day_roughness": np.log(3 * day / scale),
            "departure_size": compress_magnitude(departure),
            "days_size": compress_magnitude(days),
            "departure_sign": np.tanh(departure),
            "days_sign": np.tanh(days),
            "short_record": 3 / np.sqrt(observed_days / 3 + 3),
        }

    def _add_climatology(self) -> None:
        """Add the level's anomaly and the seasonal slope, from the daily means of the whole record."""
        means = compute_daily_means(self.series.target, DAY)
        days = (self.first_index + self.origins + 1) // DAY - 1
        climatology = fit_climatology(means, days)
        now, later, earlier = climatology.get_cycle(np.array([0, 3, -10])) / self.scale
        anomaly = (self.hours.level[self.origins] - climatology.level) / self.scale - now
        anomaly = 0.3 * np.clip(anomaly, -15, 15) * (np.isfinite(means).cumsum()[days] > 0)
        self.mean_features |= {
            "season/anomaly": anomaly,
            "season/anomaly*volatility": anomaly * self.spread_features["volatility"],
            "season/slope": 3 * (later - now),
            "season/past_slope": now - earlier,
        }
        self.spread_features |= {
            "season/anomaly_sign": np.tanh(anomaly),
            "season/anomaly_size": compress_magnitude(3 * anomaly),
        }

    def _add_temperature(self) -> None:
        """Add water temperature's moves and daily cycle, in units of its own day-to-day changes."""
        origins = self.origins
        values = slice_with_padding(self.series.covariates[TEMPERATURE], self.first_index, self.stop_index)
        filled, level, departures = decompose_series(values)
        profile = compute_profile(departures, WEEK_PROFILE_DAYS)
        changes = np.abs(values - shift_series(values, DAY))
        unit = compute_long_term_volatility(values, changes, LONG_TERM_DAYS * DAY)[origins]
        latest, age = (array[origins] for array in fill_forward(values))
        # An infinite unit makes every feature 0 where temperature is missing.
        is_current = np.isfinite(latest) & (age <= MAX_COVARIATE_AGE_HOURS)
        unit = np.where(is_current, unit * self.scale / self.long_term, np.inf)
        moves = self._compute_moves(filled - profile + compute_daily_mean(profile), level, unit)
        departure = moves["2h"] + moves["6h"] + moves["24h"]
        week = self._get_last_day(profile, unit)
        self.mean_features |= {f"temperature/{name}": move for name, move in moves.items()} | {
            "temperature/cycle": 0.3 * week[self.lead_rows],
            "temperature/yesterday": (self._get_last_day(filled - level, unit) - week)[self.lead_rows],
            "temperature/departure*hour_cosine": departure * self.spread_features["hour_cosine"],
            "temperature/departure*hour_sine": departure * self.spread_features["hour_sine"],
        }
        self.spread_features["temperature/freezing"] = fill_gaps(np.exp(-np.maximum(values[origins], 0) / 2))
