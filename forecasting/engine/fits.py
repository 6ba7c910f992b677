"""The outcome of one model on one series from one origin."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from traceback import extract_tb
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from forecasting.data.panel import Panel, Series
from forecasting.models.base import Details, NotApplicableError, Prediction
from forecasting.quantiles import MEDIAN, NORMAL

# Undoing a logarithm can explode a tail, so no quantile reaches this multiple of the record.
RECORD_MULTIPLE = 20
LEAST_RECORD = 0.25  # added to it, so that a disease which has never had a case may get up to five
BENT_FROM_MULTIPLE = 3  # a gradual bend keeps the upper quantiles apart
# In cases. However still a series has been, its 95% range reaches one case more once it is rounded.
LEAST_DEVIATION = 0.26


class FitKey(NamedTuple):
    model: str
    origin: pd.Period
    series: Series


@dataclass(frozen=True)
class Fit:
    model: str
    series: Series
    origin: pd.Period
    last_observed: pd.Period
    last_count: float
    record_count: float
    naive_error: float  # the mean absolute change over twelve months, which scales MASE
    status: Literal["ok", "skipped", "failed"] = "skipped"
    message: str | None = None
    quantiles: np.ndarray | None = None  # horizon by level, in cases; only a submitted one has gaps
    late: np.ndarray | None = None  # the same for the months up to the origin whose count is still to come
    contributions: Mapping[str, np.ndarray] = field(default_factory=dict)
    choice_key: str | None = None
    choice: Details = field(default_factory=dict)
    diagnostics: Details = field(default_factory=dict)
    population: float = np.nan

    @classmethod
    def begin(cls, model: str, known: Panel, row: int) -> Self:
        cases = known.cases[row]
        last = int(np.flatnonzero(np.isfinite(cases))[-1])
        changes = np.abs(cases[12:] - cases[:-12])
        naive_error = float(np.nanmean(changes)) if np.isfinite(changes).any() else np.nan
        when = known.origin, known.months[last]
        counts = cases[last], np.nanmax(cases), naive_error
        return cls(model, known.series[row], *when, *counts, population=known.population[row, last])

    @property
    def key(self) -> FitKey:
        return FitKey(self.model, self.origin, self.series)

    @property
    def months_late(self) -> int:
        return self.origin.ordinal - self.last_observed.ordinal

    @property
    def most_cases(self) -> float:
        """The population, unless the series has passed it, as one of visits may."""
        return self.population if self.population > self.record_count + 1 else np.inf

    def counts(self, log_quantiles: np.ndarray) -> np.ndarray:
        """Quantiles of cases that are ordered, not negative, plausible and never all the same."""
        limits = np.array([BENT_FROM_MULTIPLE, RECORD_MULTIPLE]) * (self.record_count + LEAST_RECORD)
        knee, ceiling = np.log1p(
            np.minimum(limits, [(self.record_count + self.most_cases) / 2, self.most_cases])
        )
        ordered = np.sort(log_quantiles, axis=-1)
        excess = np.maximum(ordered - knee, 0)
        counts = np.expm1(np.clip(ordered, 0, knee) + excess / (1 + excess / (ceiling - knee)))
        least = counts[..., [MEDIAN]] + LEAST_DEVIATION * NORMAL
        return np.where(NORMAL > 0, np.maximum(counts, least), counts)

    def finish(self, result: Prediction | BaseException, horizon: int) -> Self:
        if isinstance(result, NotApplicableError):
            return replace(self, status="skipped", message=str(result))
        if isinstance(result, BaseException):
            return replace(
                self, status="failed", message=f"{type(result).__name__}: {result}{_line_of(result)}"
            )
        if not isinstance(result, Prediction):
            return replace(
                self, status="failed", message=f"It gave a {type(result).__name__}, not a Prediction."
            )
        # A late series' first steps are months that the others have already reported.
        ahead = slice(self.months_late, self.months_late + horizon)
        quantiles = result.quantiles[ahead]
        if len(quantiles) < horizon:
            return replace(
                self, status="failed", message=f"It gave {len(result.quantiles)} of {ahead.stop} steps."
            )
        if not np.isfinite(result.quantiles[: ahead.stop]).all():
            return replace(self, status="failed", message="The model gave no finite forecast.")
        return replace(
            self,
            status="ok",
            quantiles=self.counts(quantiles).round(3),
            late=self.counts(result.quantiles[: ahead.start]).round(3) if self.months_late else None,
            contributions={name: values[ahead] for name, values in result.contributions.items()},
            diagnostics=result.diagnostics,
        )


def failure_notes(messages: Mapping[FitKey, str | None]) -> Iterator[str]:
    """A sentence for each model, from the messages of the fits that failed."""
    for model, keys in groupby(sorted(messages), lambda key: key.model):
        first, *others = keys
        yield f"{model} failed {1 + len(others):,} time(s), first for {first.series.label}: {messages[first]}"


def _line_of(error: BaseException) -> str:
    """Where it arose in a model of another package, for its author. Empty for one of ours."""
    frames = ((Path(one.filename), one.lineno) for one in extract_tb(error.__traceback__))
    engine = Path(__file__).parent
    file, line = next((frame for frame in frames if frame[0].parent != engine), (engine, 0))
    return "" if file.is_relative_to(engine.parent) else f" ({file.name}, line {line})"
