"""The ensemble's forecast, and its explanation."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from forecasting.data.panel import Panel, Series
from forecasting.engine.fits import Fit, FitKey
from forecasting.engine.tasks import LocalTask
from forecasting.ensemble.calibration import calibrate, levels_with_cases, tempered
from forecasting.ensemble.members import Evidence, MemberForecast, line_up
from forecasting.ensemble.weighting import Kin, blend, member_skill, normalise, past_blends
from forecasting.models.base import ENSEMBLE, Model
from forecasting.models.random_walk import RandomWalk
from forecasting.quantiles import MEDIAN


def combine(
    known: Panel,
    forecasts: Mapping[FitKey, MemberForecast],
    evidence: Evidence,
    failed: set[Series],
    models: Mapping[str, Model],
) -> list[Fit]:
    """One fit per series of `known`, from its members' forecasts from that origin.

    `failed` holds the series for which a member failed, as opposed to being skipped.
    """
    names, horizon, origin = evidence.names, evidence.observed.shape[-1], known.origin
    current = line_up(known.series, names, horizon, forecasts)
    kin = Kin(known.disease_numbers, known.is_total)
    if np.isfinite(current).any():
        skill = member_skill(evidence, kin, [models[name].handicap for name in names])
        skill *= np.column_stack([models[name].say(np.arange(horizon) + 1) for name in names])
        weights = normalise(skill, current)
        past = past_blends(evidence, skill)
        combined = tempered(calibrate(blend(current, weights), past, evidence.observed, kin), known)
        possible = levels_with_cases(known)
    fits = []
    for row, series in enumerate(known.series):
        fit = Fit.begin(ENSEMBLE, known, row)
        members = {name: found for name in names if (found := forecasts.get(FitKey(name, origin, series)))}
        if members:
            shares = {name: weights[row, :, names.index(name)] for name in members}
            choice = {"weights": {name: share.round(4) for name, share in shares.items()}}
            fit = _explain(
                replace(fit, choice=choice), fit.counts(combined[row]) * possible[row], members, shares
            )
        elif series in failed:
            fit = replace(fit, status="failed", message="No member gave a forecast.")
        else:
            fit = _too_short_for_members(fit, known.select([row]), horizon)
        fits.append(fit)
    return fits


def _too_short_for_members(fit: Fit, alone: Panel, horizon: int) -> Fit:
    (walk,) = LocalTask("random_walk", RandomWalk(), alone, (fit.origin,), horizon, {}).run()
    if walk.quantiles is None:
        return replace(fit, status=walk.status, message=walk.message)
    members = {walk.model: MemberForecast(walk.quantiles, {}, walk.late)}
    fit = replace(fit, choice={"fallback": walk.model})
    return _explain(fit, walk.quantiles, members, {walk.model: np.ones(horizon)})


def _explain(
    fit: Fit, counts: np.ndarray, members: Mapping[str, MemberForecast], shares: Mapping[str, np.ndarray]
) -> Fit:
    # The quantiles of a count are whole numbers.
    quantiles = counts.round()
    parts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(quantiles)))
    baselines = [member.contributions["baseline"] for member in members.values() if member.contributions]
    # A member without an explainer is shown as a step from the others' baseline, not as a whole level.
    baseline = np.mean(baselines, axis=0) if baselines else np.log1p(fit.last_count)
    for name, member in members.items():
        unexplained = {"baseline": baseline, "other_models": np.log1p(member.quantiles[:, MEDIAN]) - baseline}
        for driver, values in (member.contributions or unexplained).items():
            parts[driver] += shares[name] * np.nan_to_num(values)  # a horizon that it lacks has no share
    remainder = np.log1p(quantiles[:, MEDIAN]) - sum(parts.values())
    parts["adjustment"] += remainder
    return replace(
        fit, status="ok", quantiles=quantiles, late=_late(fit, members, shares), contributions=dict(parts)
    )


def _late(
    fit: Fit, members: Mapping[str, MemberForecast], shares: Mapping[str, np.ndarray]
) -> np.ndarray | None:
    """The members' forecasts of the late months, weighted as for the next. An older fit may lack them."""
    logs = {
        name: np.log1p(one.late)
        for name, one in members.items()
        if one.late is not None and len(one.late) == fit.months_late
    }
    if not logs:
        return None
    return np.expm1(
        np.average(list(logs.values()), axis=0, weights=[shares[name][0] + 1e-9 for name in logs])
    ).round()
