"""Where the engine keeps its fits. The store is one such place, and memory another."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import pandas as pd

from forecasting.data.panel import Series
from forecasting.engine.fits import Fit, FitKey
from forecasting.engine.identity import FitIdentity
from forecasting.ensemble.members import MemberForecast
from forecasting.models.base import Details


class Stamp(NamedTuple):
    """What a fit was made by, and a fingerprint of what it was made from."""

    identity: FitIdentity
    data_key: str


class StoredFit(NamedTuple):
    id: int
    stamp: Stamp
    status: str
    message: str | None
    issued: bool


@dataclass(frozen=True)
class StoredChoice:
    """What a local model's search chose."""

    model: str
    series: Series
    identity: FitIdentity
    key: str
    choice: Details


StoredFits = Mapping[FitKey, StoredFit]


class Cache(Protocol):
    def kept_open(self) -> AbstractContextManager:
        """For several reads in a row."""

    def latest(self, origins: Iterable[pd.Period]) -> dict[FitKey, StoredFit]: ...

    def choices(self, since: pd.Period) -> list[StoredChoice]: ...

    def forecasts(
        self, ids: Mapping[FitKey, int], explained: pd.Period | None
    ) -> dict[FitKey, MemberForecast]:
        """Only those from the origin `explained` need their contributions."""

    def save(self, fits: Sequence[tuple[Fit, Stamp]], descriptions: Mapping[str, object]) -> None:
        """`descriptions` has each model's settings."""


@dataclass(frozen=True)
class MemoryCache:
    fits: list[tuple[Fit, Stamp]] = field(default_factory=list)  # a fit's id is its place here

    def kept_open(self) -> AbstractContextManager:
        return nullcontext()

    def latest(self, origins: Iterable[pd.Period]) -> dict[FitKey, StoredFit]:
        wanted = set(origins)
        return {
            fit.key: StoredFit(id, stamp, fit.status, fit.message, issued=False)
            for id, (fit, stamp) in enumerate(self.fits)
            if fit.origin in wanted
        }

    def choices(self, since: pd.Period) -> list[StoredChoice]:
        return [
            StoredChoice(fit.model, fit.series, stamp.identity, fit.choice_key, fit.choice)
            for fit, stamp in self.fits
            if fit.choice_key and fit.origin >= since
        ]

    def forecasts(
        self, ids: Mapping[FitKey, int], explained: pd.Period | None
    ) -> dict[FitKey, MemberForecast]:
        fits = (self.fits[id][0] for id in ids.values())
        return {
            fit.key: MemberForecast(fit.quantiles, fit.contributions, fit.late)
            for fit in fits
            if fit.quantiles is not None
        }

    def save(self, fits: Sequence[tuple[Fit, Stamp]], descriptions: Mapping[str, object]) -> None:
        self.fits.extend(fits)
