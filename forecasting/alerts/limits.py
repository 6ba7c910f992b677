"""The counts above which a month is raised, on alert, or an epidemic. They serve cases and deaths alike."""

from typing import NamedTuple

import numpy as np

from forecasting.alerts.farrington import seasonal_limits
from forecasting.alerts.usual import Usual, earlier_years, endemic_channel, well_above
from forecasting.data.months import at, known_quantile

MONTHS_WARNED = 3  # limits reach this far past the last count
MONTHS_THAT_MATTER = 36  # to late reports and to episodes, unless one has lasted longer
# A past epidemic can lift Farrington's limit above every month on record, so this much is always enough.
FAR_RATIO, FAR_DEVIATIONS = 3.5, 5
# An epidemic is this multiple of the top of the usual range, and of the fewest extra cases that count.
EPIDEMIC_RATIO, EPIDEMIC_SIZE = 2, 10


class Limits(NamedTuple):
    """Series by month. Each limit is the highest count that does not reach its level; NaN if unknown."""

    usual: Usual
    reference: np.ndarray  # the usual count, or what stands in for it in a short history
    raised: np.ndarray
    alert: np.ndarray  # before the last month, it may lack Farrington's where that changes nothing
    epidemic: np.ndarray
    sound: np.ndarray  # whether the history is long enough to call a count normal


def find_limits(counts: np.ndarray, baseline: np.ndarray, fewest_extra: np.ndarray, alpha: float) -> Limits:
    """`fewest_extra` is, by series, how far above the usual count one must be to matter."""
    columns, fewest = np.arange(counts.shape[1] + MONTHS_WARNED), fewest_extra[:, None]
    usual = endemic_channel(baseline, columns)
    reference = np.where(np.isnan(usual.middle), _stand_in(baseline, columns), usual.middle)
    floor = np.fmax(usual.high, reference + fewest - 1)
    far, judged = well_above(reference, FAR_RATIO, FAR_DEVIATIONS), at(counts, columns)
    # Farrington's fits take most of the time, so they are made where they decide a level that still matters.
    unbroken = np.logical_and.accumulate(~(judged <= floor)[:, ::-1], axis=1)[:, ::-1]
    matters = unbroken | (columns >= counts.shape[1] - MONTHS_THAT_MATTER)
    wanted = (matters & (judged > floor) & (judged <= far)) | (columns >= counts.shape[1] - 1)
    alert = np.maximum(floor, np.fmin(far, seasonal_limits(baseline, wanted, alpha)[1]))
    epidemic = np.maximum(EPIDEMIC_RATIO * usual.high, usual.middle + EPIDEMIC_SIZE * fewest - 1)
    return Limits(
        usual,
        reference,
        raised=np.where(np.isnan(usual.high), np.nan, floor),
        alert=alert,
        epidemic=np.maximum(epidemic, alert),
        sound=np.isfinite(usual.high) | np.isfinite(at(baseline, columns - 12) + at(baseline, columns - 24)),
    )


def _stand_in(baseline: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The median of the twelve months before, or the same month of an earlier year if that is higher."""
    lately = known_quantile(at(baseline, columns[:, None] - np.arange(1, 13)))
    return np.fmax(lately, np.fmax.reduce(earlier_years(baseline, columns), axis=-1)).round()
