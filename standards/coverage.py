"""Whether one parameter's samples are enough to stand for a year, and which of two years' are comparable."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from measurements.aggregation import Days
from measurements.series import select_years

MIN_QUARTERS = 3  # a quarterly programme may miss one visit
# A seasonal programme is inferred from the last sampled years. Of three, one odd year is outvoted.
MIN_PROGRAMME_YEARS = 2
MAX_PROGRAMME_YEARS = 3


def get_months(days: Days) -> NDArray[np.int64]:
    """Return each day's month, counted from January 1970."""
    return days["day"].astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def is_year_covered(days: Days, year: int) -> bool:
    """Whether `year` has samples in MIN_QUARTERS quarters, or in all that the series usually has."""
    quarters = set((get_months(select_years(days, year, year)) // 3 % 4).tolist())
    if len(quarters) >= MIN_QUARTERS or not quarters:
        return bool(quarters)
    earlier_quarters = np.unique(get_months(select_years(days, 1, year - 1)) // 3)
    programme_years = np.unique(earlier_quarters // 4)[-MAX_PROGRAMME_YEARS:]
    if len(programme_years) < MIN_PROGRAMME_YEARS:
        return False
    counts = Counter((earlier_quarters[earlier_quarters // 4 >= programme_years[0]] % 4).tolist())
    usual_quarters = {quarter for quarter, count in counts.items() if 2 * count >= len(programme_years)}
    return bool(usual_quarters) and usual_quarters <= quarters


def select_common_seasons(first: Days, second: Days) -> tuple[Days, Days]:
    """Reduce two years of one series to the months that both sampled.

    A quarter that both sampled, but in different months, is included entirely.
    """
    months = [set((get_months(days) % 12).tolist()) for days in (first, second)]
    common = months[0] & months[1]
    quarters = {month // 3 for month in months[0]} & {month // 3 for month in months[1]}
    quarters -= {month // 3 for month in common}
    is_included = np.array([month in common or month // 3 in quarters for month in range(12)])
    return first[is_included[get_months(first) % 12]], second[is_included[get_months(second) % 12]]
