"""What the pooled models learn from: a series seen from one month, and the months that followed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from forecasting.pooled.averages import earlier, group_mean, group_sum, running_mean
from forecasting.pooled.context import describe
from forecasting.pooled.neighbours import neighbours_excess
from forecasting.pooled.states import Cells, SharedProfile, States

# Keyed by the part of the explanation that each belongs to, and a name.
Named = dict[tuple[str, str], np.ndarray]


@dataclass(frozen=True)
class Examples:
    rows: np.ndarray
    times: np.ndarray
    steps: np.ndarray  # example by step: how many months ahead each lies
    level: np.ndarray  # the mean log count of the last twelve months
    scale: np.ndarray  # the series' typical error, raised while its latest months are unusual
    # Differences from `level` that the future may repeat: by example and step, and by example alone.
    moving: Named
    fixed: Named
    context: Named  # what kind of series this is and what state it is in, by example
    target: np.ndarray  # example by step, less `level`; NaN where not observed


class Describer:
    """Works out once what holds for every month of a panel, and then describes any of them."""

    def __init__(self, states: States) -> None:
        self.states = states
        self.level, self.anomalies = _levels(states)
        # Of the fixed terms and the context, only those that are slow to work out are kept for every month.
        self.neighbours: Named = {}
        self._likeness: Named = {}
        self._shared_recent, self._shared_lasting = (
            SharedProfile.of(one, states.diseases, states.weight_in_disease)
            for one in (states.recent, states.lasting)
        )
        self._typical = states.typical_error
        self.neighbours_season = self._add_neighbouring_regions()
        self._add_neighbouring_diseases()

    def _add_neighbouring_regions(self) -> np.ndarray:
        states, names = self.states, ("month 0", "month 1", "month 2", "months 3-5", "year 2", "long run")
        own = [*(self.anomalies[name] for name in names), states.lasting]
        excess, likeness = neighbours_excess(states.observed, states.diseases, states.weight_in_disease, own)
        self.neighbours |= {
            ("other_regions", f"neighbours, {name}"): excess[..., i] for i, name in enumerate(names)
        }
        self._likeness["other_regions", "likeness"] = 3 * likeness
        return excess[..., len(names) :]

    def _add_neighbouring_diseases(self) -> None:
        states, names = self.states, ("month 0", "month 1", "months 3-5", "year 2")
        own = [(self.anomalies[name] / self._typical).clip(-5, 5) for name in names]
        excess, likeness = neighbours_excess(states.observed, states.regions, states.weight_in_region, own)
        excess *= self._typical[..., None]
        self.neighbours |= {
            ("recent_cases", f"like diseases, {name}"): excess[..., i] for i, name in enumerate(names)
        }
        self._likeness["recent_cases", "likeness"] = 3 * likeness

    def examples(self, rows: np.ndarray, times: np.ndarray, steps: np.ndarray) -> Examples:
        states = self.states
        steps = np.broadcast_to(steps, (len(rows), steps.shape[-1]))
        ahead = times[:, None] + steps
        month = (states.month[0] + ahead) % 12
        here = rows[:, None], times[:, None]
        level, typical = self.level[rows, times], self._typical[rows, times]
        lasting = states.lasting[*here, month]

        def back(months: np.ndarray) -> np.ndarray:
            then = rows[:, None], np.maximum(months, 0)
            return (states.log[then] - lasting - level[:, None]) * (months >= 0) * (states.age[then] > 0)

        smooth = (states.lasting[*here, (month + 1) % 12] + states.lasting[*here, month - 1]) / 2
        last_year = same_month_before(times, steps)
        latest = np.array([self.anomalies[f"month {lag}"][rows, times] for lag in range(3)])
        moving = {
            ("season", "lasting"): lasting,
            ("season", "recent"): states.recent[*here, month] - lasting,
            ("season", "shared"): states.shared[*here, month] - lasting,
            ("season", "shared recent"): self._shared_recent[*here, month]
            - self._shared_lasting[*here, month],
            ("season", "neighbours"): self.neighbours_season[*here, month],
            ("season", "smooth"): smooth - lasting,
            ("season", "feasts"): (states.feasts[ahead] * states.feast_effects[here]).sum(axis=-1),
            ("season", "length"): states.lengths[ahead],
            ("recent_cases", "last year"): back(last_year),
            ("recent_cases", "year before"): back(last_year - 12),
            # A season that starts high may also swing wider.
            ("recent_cases", "swing"): lasting * np.tanh(latest[0] / (2 * typical))[:, None] / 2,
        }
        # A jump after years of zeros is dozens of typical errors: far outside what the models have learnt.
        scale = np.hypot(typical, np.abs(latest).max(axis=0) / 2)
        last = len(states.month) - 1
        future = np.where(ahead <= last, states.observed[rows[:, None], ahead.clip(max=last)], np.nan)
        fixed = _fixed_terms(states, self.level, self.anomalies, (rows, times))
        fixed |= {key: values[rows, times] for key, values in self.neighbours.items()}
        fixed["recent_cases", "now on neighbours"] = self.neighbours_season[rows, times, states.month[times]]
        context = describe(states, self.level, self.anomalies, (rows, times))
        context |= {key: values[rows, times] for key, values in self._likeness.items()}
        return Examples(rows, times, steps, level, scale, moving, fixed, context, future - level[:, None])


def same_month_before(times: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """For each step, the latest month up to the example's own that has the same place in the calendar."""
    return times[:, None] - -steps % 12


def other_regions_excess(states: States, values: np.ndarray) -> np.ndarray:
    """How far its disease's mean lies above each series; zero where it has no other region."""
    weight = states.weight_in_disease
    has_peers = group_sum(weight, states.diseases) > weight * 1.001
    return (group_mean(values, states.diseases, weight) - values) * has_peers


def _fixed_terms(
    states: States, level: np.ndarray, anomalies: Mapping[str, np.ndarray], cells: Cells
) -> Named:
    now, begun = (*cells, states.month[cells[1]]), states.begun
    terms = {
        ("season", "now"): states.lasting[now],
        ("recent_cases", "now on recent"): states.recent[now] - states.lasting[now],
        ("recent_cases", "now on shared"): states.shared[now] - states.lasting[now],
        ("recent_cases", "length"): states.lengths[cells[1]],
        **{("recent_cases", name): values[cells] for name, values in anomalies.items()},
        # With these a rise and a fall can fade at different speeds.
        ("recent_cases", "distance"): np.abs(anomalies["month 0"][cells]),
        ("recent_cases", "jolt"): np.abs(anomalies["month 0"][cells] - anomalies["month 1"][cells]),
    }
    # Means of counts follow the peaks, and so tell how many people the last waves have reached.
    for name, memory in ("recent burden", 0.9), ("usual burden", 0.985):
        burden = np.log1p(running_mean(np.expm1(states.log) * begun, memory)[cells])
        terms["recent_cases", name] = (burden - running_mean(states.log * begun, memory)[cells]) / 2
    older = earlier((anomalies["long run"] + level) * begun, 36)
    terms["recent_cases", "older years"] = np.nan_to_num(older[cells] - level[cells])
    for name in "month 0", "month 1", "month 2", "months 3-5", "year 2", "long run":
        terms["other_regions", name] = other_regions_excess(states, anomalies[name])[cells]
    # A region whose rate is far from the others' tends to move towards theirs, slowly.
    rate = level - states.population
    comparable = states.weight_in_disease * np.isfinite(rate)
    gap = (group_mean(rate, states.diseases, comparable) - rate)[cells]
    terms["other_regions", "rate"] = (
        np.nan_to_num(gap) * (group_sum(comparable, states.diseases)[cells] > 0) / 10
    )
    typical, in_region = states.typical_error, states.weight_in_region
    for name in "month 0", "month 1", "months 3-5", "year 2", "long run":
        mean = group_mean(np.clip(anomalies[name] / typical, -5, 5), states.regions, in_region)
        terms["recent_cases", f"all diseases, {name}"] = mean[cells] * typical[cells]
    return terms


def _levels(states: States) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The twelve-month level, and how far other spans lie from it once the season is taken out."""
    columns = np.arange(states.log.shape[1])
    # Each month's profile, from that calendar month backwards.
    backwards = (states.month[:, None] - np.arange(12)) % 12
    season = np.moveaxis(states.lasting, 0, -1)[columns, backwards.T].swapaxes(1, 2)

    def adjusted(lag: int) -> np.ndarray:
        then = np.maximum(columns - lag, 0)
        feast = (states.feast_effects * states.feasts[then]).sum(axis=-1) if lag < 3 else 0
        known = (states.age[:, then] > 0) & (columns >= lag)
        return np.where(known, states.log[:, then] - season[lag % 12] - feast, np.nan).astype(np.float32)

    def span(first: int, last: int, otherwise: np.ndarray) -> np.ndarray:
        total, count = np.zeros((2, *states.log.shape), np.float32)
        for values in map(adjusted, range(first, last + 1)):
            known = np.isfinite(values)
            np.add(total, values, out=total, where=known)
            count += known
        return np.where(count > 0, total / count.clip(1), otherwise)

    level = span(0, 11, states.log)
    lags = {"month 0": (0, 0), "month 1": (1, 1), "month 2": (2, 2), "months 3-5": (3, 5)}
    lags |= {"months 6-8": (6, 8), "year 2": (12, 23), "year 3": (24, 35)}
    spans = {name: span(first, last, level) for name, (first, last) in lags.items()}
    spans["long run"] = running_mean(np.where(states.age > 0, level, np.nan), 0.985)
    return level, {name: values - level for name, values in spans.items()}


def training_points(states: States, limit: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows and times with something to predict; past `limit`, a sample that favours larger counts."""
    seen = np.isfinite(states.observed) & (states.own_region & states.own_disease)[:, None]
    rows, times = np.nonzero(seen[:, :-1] & seen[:, 1:])
    if len(rows) > limit:
        chance = states.weight[rows, times].astype(float) + 0.2
        keep = np.random.default_rng(seed).choice(len(rows), limit, replace=False, p=chance / chance.sum())
        rows, times = rows[keep], times[keep]
    return rows, times
