"""Where a series' present way of reporting began, so that nothing earlier is taken as usual."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from forecasting.alerts.usual import YEARS, earlier_years, well_above
from forecasting.data.diseases import is_grave
from forecasting.data.months import at, known_quantile
from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot

# A step moves nearly every month by this ratio, for so long.
RATIO, NEARLY_ALL, LASTING_MONTHS = 1.5, 0.9, 18
LONGEST_EPIDEMIC = 30  # months without a lapse
# Before a disease is notifiable there may be stray cases, at no more than this share of the later rate.
STRAY = 0.02
# Fewer places that have reported for fewer months may be an outbreak where there never was a row.
JOINED = 3


class Step(NamedTuple):
    column: int  # the first month of the new level
    kind: Literal["began", "rose", "fell"]


def find_steps(counts: np.ndarray, series: Sequence[Series]) -> dict[int, Step]:
    """By row, the latest one that still holds and still matters to the channel."""
    first = counts.shape[1] - 12 * YEARS
    # A grave disease that returns may stay for years, and must not become usual for that.
    grave = np.array([is_grave(one.disease) for one in series], bool)
    steps = {
        row: Step(column, "began")
        for row, column in _beginnings(counts, np.where(grave, LONGEST_EPIDEMIC, 12))
    }
    for row, column, direction in _abrupt_changes(counts, max(first, 12)):
        if direction > 0 and grave[row]:
            continue
        if (row not in steps or column >= steps[row].column + 12) and _has_lasted(
            counts[row], column, direction
        ):
            steps[row] = Step(column, "rose" if direction > 0 else "fell")
    return {row: step for row, step in steps.items() if step.column > first}


def since_steps(counts: np.ndarray, steps: dict[int, Step]) -> np.ndarray:
    """Without the counts before each step."""
    kept = counts.copy()
    for row, step in steps.items():
        kept[row, : step.column] = np.nan
    return kept


def _beginnings(counts: np.ndarray, fewest_months: np.ndarray) -> list[tuple[int, int]]:
    """A year or more of zeros, then at least so many months with cases in most, which still go on."""
    known, zeros = np.isfinite(counts).cumsum(axis=1), (counts == 0).cumsum(axis=1)
    cases, rows = np.nancumsum(counts, axis=1), np.arange(len(counts))
    last = (2 * zeros - known).argmax(axis=1)  # where the zeros lead the other months by most
    before, since = known[rows, last], known[:, -1] - known[rows, last]
    early = cases[rows, last]
    found = (before >= 12) & (since >= fewest_months) & (2 * (zeros[:, -1] - zeros[rows, last]) < since)
    found &= (counts[:, -12:] == 0).sum(axis=1) <= 6
    found &= early * since <= STRAY * (cases[:, -1] - early) * before
    return list(zip(rows[found].tolist(), (last[found] + 1).tolist(), strict=True))


def _abrupt_changes(counts: np.ndarray, first: int) -> list[tuple[int, int, int]]:
    """Rows, columns and directions, in order of time: where a whole year began to differ from the last."""
    columns = np.arange(first, counts.shape[1])
    change = np.log1p(at(counts, columns)) - np.log1p(at(counts, columns - 12))
    starts = np.arange(max(len(columns) - 12 + 1, 0))[:, None]
    found = []
    for direction in 1, -1:
        moved = (direction * change >= np.log(RATIO)) * 1.0
        months = at(moved, starts + np.arange(12)).sum(axis=-1)
        size = np.nansum(at(direction * change, starts + np.arange(12)), axis=-1)
        # The years that begin a little earlier or later differ too, but by less.
        largest = size >= np.fmax.reduce(at(size, starts + np.arange(-3, 4)), axis=-1)
        rows, offsets = np.nonzero(largest & (months >= 9))
        found += [(int(row), first + int(one), direction) for row, one in zip(rows, offsets, strict=True)]
    return sorted(found)


def _has_lasted(counts: np.ndarray, column: int, direction: int) -> bool:
    """Whether nearly every month since lies well beyond the quartile of that month in the years before."""
    years = earlier_years(counts[None, :column], column + np.arange(12))[0]
    since = counts[column:]
    quartiles = np.resize(known_quantile(years, 0.5 + direction / 4), len(since))
    distance = direction * (np.log1p(since) - np.log1p(quartiles))
    # A month of the year that never has cases shows neither level.
    month = np.arange(len(since)) % 12
    distance = distance[np.isfinite(distance) & np.isin(month, month[since + quartiles > 0])]
    moved = distance >= np.log(RATIO)
    if len(moved) < LASTING_MONTHS or moved.mean() < NEARLY_ALL:
        return False
    return direction < 0 or (distance[-1] > 0 and _has_settled(since, moved))


def _has_settled(since: np.ndarray, moved: np.ndarray) -> bool:
    """An epidemic swells, ebbs and ends. A step up never lapses, and its second year is like its first."""
    change = np.abs(np.log1p(since[12:24]) - np.log1p(since[:-12][:12]))[since[12:24] > 0]
    repeats = known_quantile(np.append(change, np.nan), 2 / 3) < np.log(RATIO)
    return bool((repeats or len(moved) >= LONGEST_EPIDEMIC) and (moved[1:] | moved[:-1]).all())


def before_places_joined(parts: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """By month: whether a sum had yet to get the places that have made it RATIO times larger.

    `parts` is place by month. A place that is split from another leaves the sum as it was.
    """
    counted = np.isfinite(parts)
    first, months = np.where(counted.any(axis=1), counted.argmax(axis=1), 0), np.arange(len(sums))
    for column in sorted(set(first[first > np.isfinite(sums).argmax()].tolist()), reverse=True):
        year = months[column : column + 12]
        if max(len(year), (first >= column).sum()) >= JOINED:
            year_before = np.nansum(sums[year - 12] if column >= 12 else sums[:column] * len(year) / column)
            others = np.nansum(parts[first < column][:, year])
            if np.nansum(sums[year]) > well_above(np.maximum(year_before, others), RATIO, 2):
                return months < column
    return months < 0


def outgrown(snapshot: Snapshot) -> np.ndarray:
    """Series by month: `before_places_joined`, for the totals of regions that are computed."""
    counts = snapshot.panel.counts
    found = np.zeros(counts.shape, bool)
    for total in snapshot.computed:
        parts = (Series(one, total.disease) for one in snapshot.hierarchy.plain_parts("region", total.region))
        rows, row = [snapshot.rows[one] for one in parts if one in snapshot.rows], snapshot.rows[total]
        found[row] = before_places_joined(counts[rows], counts[row])
    return found
