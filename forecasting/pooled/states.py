"""Each series' level, season and noise as they stood in every past month."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from forecasting.data.gaps import fill_gaps
from forecasting.data.panel import Panel
from forecasting.pooled.averages import earlier, group_mean, group_means, running_mean, running_sum
from forecasting.pooled.feasts import feast_shares, month_lengths

Cells = tuple[np.ndarray, np.ndarray]  # their rows and their months' columns


@dataclass(frozen=True)
class SharedProfile:
    """Each disease's mean profile. It is indexed like the series' own, without a copy for each of them."""

    own: np.ndarray
    diseases: np.ndarray
    means: np.ndarray

    @classmethod
    def of(cls, own: np.ndarray, diseases: np.ndarray, weights: np.ndarray) -> Self:
        by_month = [group_means(own[..., month], diseases, weights) for month in range(12)]
        return cls(own, diseases, np.stack(by_month, axis=-1))

    def __getitem__(self, cells: tuple[np.ndarray, ...]) -> np.ndarray:
        rows, *others = cells
        means = self.means[self.diseases[rows], *others]
        return np.where(np.isnan(means), self.own[cells], means)


@dataclass(frozen=True)
class States:
    """Arrays are series by month, and profiles have a third axis for the calendar month.

    They are in single precision, since a nation's would fill a worker's memory.
    """

    observed: np.ndarray  # log(1 + cases), NaN where missing
    log: np.ndarray  # the same with every gap filled
    month: np.ndarray  # the calendar month of each column, from 0
    age: np.ndarray  # months since the series began
    population: np.ndarray  # its logarithm, carried forward; NaN where unknown
    diseases: np.ndarray
    regions: np.ndarray
    lasting: np.ndarray  # a profile with a long memory
    recent: np.ndarray  # one with a short memory
    shared: SharedProfile  # the disease's lasting profile over all regions
    feasts: np.ndarray  # month by feast, running on past the origin
    lengths: np.ndarray  # the logarithm of each month's share of an average one, running on likewise
    feast_effects: np.ndarray  # series by month by feast
    noise: np.ndarray  # the typical monthly change that the season does not explain
    raw_noise: np.ndarray  # the typical monthly change
    drift: np.ndarray  # the typical change over twelve months
    weight: np.ndarray  # how much a series says about its group: little if it is small, nil without a count
    # By series. A total is forecast, but is no further region of its disease or disease of its region.
    own_region: np.ndarray
    own_disease: np.ndarray

    @property
    def weight_in_disease(self) -> np.ndarray:
        return self.weight * self.own_region[:, None]

    @property
    def weight_in_region(self) -> np.ndarray:
        return self.weight * self.own_disease[:, None]

    @property
    def begun(self) -> np.ndarray:
        """1 from a series' first count on, and NaN before."""
        return np.where(self.age > 0, np.float32(1), np.nan)

    @property
    def typical_error(self) -> np.ndarray:
        return np.sqrt(self.noise * self.drift) + 0.02

    @classmethod
    def of(cls, panel: Panel, steps: int) -> Self:
        observed = np.log1p(panel.usual_cases).astype(np.float32)
        month = panel.months.month.to_numpy() - 1
        diseases = panel.disease_numbers
        regions = np.unique([series.region for series in panel.series], return_inverse=True)[1]
        own_region, own_disease = ~panel.repeats("region"), ~panel.repeats("disease")
        log = np.array([fill_gaps(row) for row in observed], np.float32)
        age = np.cumsum(np.isfinite(log), axis=1, dtype=np.float32)
        changes = log - earlier(log, 1)
        yearly = log - earlier(log, 12)
        raw_noise = running_mean(np.abs(changes), 0.96, 0.3, 1)
        yearly_noise = running_mean(np.abs(yearly - earlier(yearly, 1)), 0.98, 0.3, 1)
        lasting = running_profile(log, month, 0.9, 2 * yearly_noise)
        recent = running_profile(log, month, 0.6, 3 * yearly_noise)
        weight = np.isfinite(observed) * (1.01 - np.exp(-running_mean(np.expm1(log), 0.95) / 10))
        columns = np.arange(len(month))
        before = np.maximum(columns - 1, 0)
        surprise = changes - (lasting[:, before, month] - lasting[:, before, month - 1])
        noise = running_mean(np.abs(surprise), 0.95, 0.3, 1)
        calendar = pd.period_range(panel.months[0], periods=len(month) + steps)
        feasts = feast_shares(calendar).astype(np.float32)
        return cls(
            observed=observed,
            log=pd.DataFrame(log.T).bfill().ffill().to_numpy(np.float32).T.copy(),
            month=month,
            age=age,
            population=np.log(
                pd.DataFrame(panel.population.T).where(lambda n: n > 0).ffill().to_numpy(np.float32).T
            ),
            diseases=diseases,
            regions=regions,
            lasting=lasting,
            recent=recent,
            shared=SharedProfile.of(lasting, diseases, weight * (age > 12) * own_region[:, None]),
            feasts=feasts,
            lengths=month_lengths(calendar).astype(np.float32),
            feast_effects=_feast_effects(surprise, noise, feasts[: len(month)], diseases, ~panel.is_total),
            noise=noise,
            raw_noise=raw_noise,
            drift=running_mean(np.abs(yearly), 0.97, 0.4, 2),
            weight=weight,
            own_region=own_region,
            own_disease=own_disease,
        )


def _feast_effects(
    surprise: np.ndarray, noise: np.ndarray, feasts: np.ndarray, diseases: np.ndarray, plain: np.ndarray
) -> np.ndarray:
    """Running ridge regressions, shrunk from the series to its disease to the panel to no effect."""
    moves = np.diff(feasts, axis=0, prepend=feasts[:1])
    precision = np.where(np.isfinite(surprise), 1 / (1.5 * noise + 0.02) ** 2, 0)[..., None]
    clipped = np.clip(surprise, -3 * noise, 3 * noise)[..., None]
    evidence = running_sum(precision * moves * clipped, 0.995)
    information = running_sum(precision * moves**2, 0.995)
    effect = np.zeros_like(evidence)
    for groups, members, prior_spread in (
        (np.zeros_like(diseases), plain, 0.05),
        (diseases, plain, 0.07),
        (np.arange(len(diseases)), np.ones_like(plain), 0.04),
    ):
        ones = members[:, None] * np.ones_like(surprise)
        # Series in a group share their shocks, so their evidence is averaged and only partly added up.
        size = np.sqrt(np.bincount(groups, members)[groups], dtype=np.float32)[:, None, None]
        left = size * group_mean(evidence - information * effect, groups, ones)
        effect = effect + left / (size * group_mean(information, groups, ones) + prior_spread**-2)
    return effect


def running_profile(log: np.ndarray, month: np.ndarray, memory: float, noise: np.ndarray) -> np.ndarray:
    """Series by month by calendar month. Each year's weight is `memory` times the next one's.

    It is built from month-to-month changes, which need no later months to remove the trend. A change
    further than `noise` from the usual one is clipped, so that one outbreak does not become a season.
    """
    changes = np.diff(log, prepend=np.nan)
    usual, weight = np.zeros((2, len(log), 12))
    profiles = np.empty((*log.shape, 12), np.float32)
    for t, m in enumerate(month):
        known = np.isfinite(changes[:, t])
        weight[known, m] = memory * weight[known, m] + 1
        limit = np.where(weight[:, m] > 2, noise[:, t], np.inf)
        surprise = np.clip(changes[:, t] - usual[:, m], -limit, limit)
        usual[known, m] += surprise[known] / weight[known, m]
        profile = np.cumsum(usual - usual.mean(axis=1, keepdims=True), axis=1)
        complete = (weight > 0).all(axis=1, keepdims=True)
        profiles[:, t] = np.where(complete, profile - profile.mean(axis=1, keepdims=True), 0)
    return profiles
