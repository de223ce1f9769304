"""Agreement between forecasts of ordered statistics, such as a day's minimum and its mean."""

import numpy as np

from forecasting.engine.periods import Floats, Ints


def limit_table(table: Floats, periods: Ints, upper_table: Floats, upper_periods: Ints) -> Floats:
    """Limit each row of `table` to every row of `upper_table` that lies in the same period.

    A row holds a mean and quantiles: if X <= Y always, the same holds for those. `periods` are consecutive,
    and `upper_periods` may repeat, as the days of hours do. Both have one element for each row.
    """
    rows = upper_periods - periods[0]
    is_covered = (rows >= 0) & (rows < len(table))
    limited = table.copy()
    np.fmin.at(limited, rows[is_covered], upper_table[is_covered])
    return limited
