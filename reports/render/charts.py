"""The shapes of the charts of counts: by month in their usual range, and by week. charts.html draws them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from forecasting.data.diseases import SMALLEST_SHOWN
from reports.claims.counts import History
from reports.figures.weeks import LatestWeeks
from reports.wording.language import Words

# A range may stretch the scale to this multiple of the counts and forecasts; beyond it, it is cut off.
STRETCH = 1.5
HEADROOM = 1.04
ABBREVIATED_FROM = 90_000  # longer labels would not fit beside the chart


@dataclass(frozen=True)
class Plot:
    """From positions and counts to SVG paths in a box whose origin is at the top left."""

    width: float
    height: float
    slots: int
    top: float

    def x(self, position: float) -> float:
        return round(self.width * (position + 0.5) / self.slots, 1)

    def y(self, count: float) -> float:
        return round(self.height * (1 - min(count / self.top, 1)), 1)

    def boxes(self, spans: Sequence[tuple[int, float, float]], width: float = 0.62) -> str:
        """Each is a position, with a lower and an upper count."""
        return "".join(
            f"M{self.x(at - width / 2)},{self.y(low)}V{self.y(high)}H{self.x(at + width / 2)}V{self.y(low)}z"
            for at, low, high in spans
            if high > low
        )

    def gaps(self, lacking: np.ndarray) -> str:
        return self.boxes([(at, 0.03 * self.top, 0.06 * self.top) for at in np.flatnonzero(lacking).tolist()])

    def band(self, low: np.ndarray, high: np.ndarray) -> str:
        """One shape for each run of known months."""
        shapes = []
        for known, positions in groupby(range(len(low)), key=lambda at: np.isfinite(low[at])):
            if known:
                run = list(positions)
                edge = [(run[0] - 0.5, run[0]), *zip(run, run, strict=True), (run[-1] + 0.5, run[-1])]
                points = [(x, high[at]) for x, at in edge] + [(x, low[at]) for x, at in reversed(edge)]
                shapes.append("M" + "L".join(f"{self.x(x)},{self.y(count)}" for x, count in points) + "z")
        return "".join(shapes)

    @property
    def ticks(self) -> list[float]:
        """Round counts, from zero up."""
        power = 10 ** np.floor(np.log10(self.top / 4))
        step = max(next(power * size for size in (1, 2, 5, 10) if 5 * power * size > self.top), 1)
        return list(np.arange(0, self.top, step))


@dataclass(frozen=True)
class ChannelChart:
    plot: Plot
    paths: dict[str, str]  # by the kind of mark; empty if the chart has none of it
    months: list[tuple[float, str]]  # labels, by their x
    counts: list[tuple[float, str]]  # and by their y


def channel_chart(
    words: Words, history: History, size: tuple[int, int], months: int, ahead: int
) -> ChannelChart:
    """Of so many months up to this one, and at most so many after it."""
    counts, coming, past = history.cases[-months:], history.coming[:ahead], len(history.cases)
    low, high = (one[past - months : past + len(coming)] for one in (history.usual_low, history.usual_high))
    solid = np.nanmax([SMALLEST_SHOWN - 1, *counts, *(row.median for row in coming[:3])])
    widest = np.nanmax([solid, *high, *(row.upper80 for row in coming)])
    plot = Plot(*size, months + len(coming), HEADROOM * min(widest, STRETCH * solid))
    forecasts, masked = list(enumerate(coming, start=months)), history.masked[-months:]
    reported = counts - history.to_come[-months:]
    bars = [(at, 0.0, count) for at, count in enumerate(reported)]
    above = [count > limit for count, limit in zip(reported, high, strict=False)]
    hidden = np.flatnonzero(masked).tolist()
    # Without a mark, a month that lacks its count would look like one without cases.
    gaps = np.isnan(counts) & ~masked & np.maximum.accumulate(np.isfinite(counts))
    paths = {
        "usual": plot.band(low, high),
        "cases": plot.boxes([bar for bar in bars if not above[bar[0]]]),
        "above": plot.boxes([bar for bar in bars if above[bar[0]]]),
        "expected": plot.boxes(list(zip(range(months), reported, counts, strict=True))),
        "masked": plot.boxes([(at, 0, SMALLEST_SHOWN - 1) for at in hidden]),
        "gap": plot.gaps(gaps),
        "range80": plot.boxes([(at, row.lower80, row.upper80) for at, row in forecasts]),
        "median": "".join(
            f"M{plot.x(at - 0.4)},{plot.y(row.median)}H{plot.x(at + 0.4)}"
            for at, row in forecasts
            if row.median < plot.top
        ),
        "cut": "".join(f"M{plot.x(at)},-6l4,5h-8z" for at, row in forecasts if row.upper80 > plot.top),
    }
    calendar = [history.month + 1 - months + at for at in range(plot.slots)]
    return ChannelChart(
        plot,
        paths,
        [
            (plot.x(at), words.month(month, "yMMM" if month.month == 1 and at < plot.slots - 1 else "MMM"))
            for at, month in enumerate(calendar)
            if month.month % (3 if plot.width / plot.slots >= 12 else 6) == 1
        ],
        _count_labels(words, plot),
    )


def weeks_chart(words: Words, weeks: LatestWeeks, size: tuple[int, int]) -> ChannelChart:
    highest = np.nanmax([SMALLEST_SHOWN - 1, *weeks.cases, *weeks.expected])
    plot = Plot(*size, len(weeks.ends), HEADROOM * highest)
    paths = {
        "cases": plot.boxes([(at, 0, count) for at, count in enumerate(weeks.cases)]),
        "expected": plot.boxes(list(zip(range(plot.slots), weeks.cases, weeks.expected, strict=True))),
    }
    paths["gap"] = plot.gaps(np.isnan(weeks.cases))
    days = [(plot.x(at), words.short_day(day)) for at, day in enumerate(weeks.ends)][::-4]
    return ChannelChart(plot, paths, days, _count_labels(words, plot))


def sparkline(values: np.ndarray) -> str:
    """An SVG path in a box of 100 by 20, broken where a month is missing."""
    heights = 18 - 16 * values / np.nanmax([1, *values])
    points = (f"{x:.1f},{y:.1f}" for x, y in zip(np.linspace(2, 98, len(values)), heights, strict=True))
    runs = (run.split() for run in re.split(r"\S+nan", " ".join(points)))
    return " ".join(f"M{run[0]} L{' '.join(run)}" for run in runs if run)


def _count_labels(words: Words, plot: Plot) -> list[tuple[float, str]]:
    label = words.compact if plot.top >= ABBREVIATED_FROM else words.number
    return [(plot.y(count), label(count)) for count in plot.ticks]
