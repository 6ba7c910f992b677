"""What kind of series each one is, and what state it was in, for the pooled models to condition on."""

from collections.abc import Mapping

import numpy as np

from forecasting.pooled.averages import earlier, running_mean
from forecasting.pooled.states import Cells, States


def describe(
    states: States, level: np.ndarray, anomalies: Mapping[str, np.ndarray], cells: Cells
) -> dict[tuple[str, str], np.ndarray]:
    """By cell, keyed by the part of the explanation that each belongs to, and a name."""
    typical, noise, begun = states.typical_error[cells], states.noise[cells], states.begun
    adjusted = level + anomalies["month 0"]
    record = np.maximum.accumulate(states.log, axis=1)[cells]
    jolts = running_mean(np.abs(anomalies["month 0"] - anomalies["month 1"]) * begun, 0.75)
    season = states.lasting[cells]
    season_size, season_now = season.std(axis=-1), states.lasting[*cells, states.month[cells[1]]]

    def against_noise(values: np.ndarray) -> np.ndarray:
        return np.log((values + 0.01) / (noise + 0.01))

    def log_change(values: np.ndarray, months: int) -> np.ndarray:
        change = np.abs(values - earlier(values * begun, months))
        return np.log(running_mean(change, 0.98, 0.3, 1)[cells] + 0.01)

    return {
        ("recent_cases", "level"): np.log1p(level[cells].clip(0)),
        ("recent_cases", "last"): np.log1p(states.log[cells]),
        ("recent_cases", "noise"): np.log(noise + 0.01),
        ("recent_cases", "drift"): against_noise(states.drift[cells]),
        ("recent_cases", "jolts"): against_noise(jolts[cells]),
        ("recent_cases", "headroom"): np.log1p((record - level[cells]).clip(0) / typical),
        ("recent_cases", "zeros"): running_mean((states.log == 0) * begun, 0.92)[cells],
        ("recent_cases", "age"): np.log(states.age[cells].clip(1, 120) / 60),
        # Changes that grow with the span mark a series whose moves last.
        ("recent_cases", "moves last"): log_change(adjusted, 3) - log_change(adjusted, 1),
        ("recent_cases", "trends last"): log_change(level, 24) - log_change(level, 6),
        ("recent_cases", "lean"): running_mean(np.sign(anomalies["month 0"]) * begun, 0.97, 0, 3)[cells],
        ("season", "gain"): against_noise(states.raw_noise[cells]),
        ("season", "size"): np.log1p(season_size / typical),
        ("season", "change"): against_noise(np.abs(states.recent[cells] - season).mean(axis=-1)),
        ("season", "now"): season_now / (season_size + 0.05),
    }
