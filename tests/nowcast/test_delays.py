import numpy as np
import pandas as pd
import pytest

from forecasting.alerts.levels import levels_of
from forecasting.alerts.settings import SignalSettings
from forecasting.alerts.signals import signals
from forecasting.engine.fits import Fit
from forecasting.nowcast.update import updated
from forecasting.quantiles import MEDIAN, NORMAL
from forecasting.review.evidence import MonthEvidence
from forecasting.review.review import find_doubts
from tests.support.delays import by_month, dated_archive, known, late_cases, run_day

JUNE = pd.Period("2023-06")


def june(cases):
    """The nowcast's quantiles, the counts so far and the final ones."""
    nowcast = dated_archive(cases).snapshot(JUNE).nowcast
    return nowcast.quantiles[:, 0], nowcast.reported[:, 0], by_month(cases).loc[JUNE].to_numpy()


@pytest.mark.parametrize("delay", [8, 45])
def test_the_ranges_hold_the_final_counts_and_beat_the_reported_ones(delay):
    cases = late_cases(daily=(10, 5, 3, 2, 1), delay=delay)
    final, archive, inside, errors = by_month(cases), dated_archive(cases), [], []
    for month in pd.period_range("2022-07", JUNE, freq="M"):
        nowcast, truth = archive.snapshot(month).nowcast, final.loc[month].to_numpy()
        quantiles = nowcast.quantiles[:, 0]
        inside += list((quantiles[:, 1] <= truth) & (truth <= quantiles[:, -2]))
        errors.append(np.abs([quantiles[:, MEDIAN] - truth, nowcast.reported[:, 0] - truth]).sum(axis=1))
    own, reported = np.sum(errors, axis=0)
    assert np.mean(inside) >= 0.9
    assert own < 0.5 * reported


@pytest.mark.parametrize(("before", "after"), [(25, 8), (8, 25)])
def test_a_change_in_the_delay_is_followed(before, after):
    cases = late_cases(daily=(30,), delay=lambda onset: np.where(onset < "2023-01-01", before, after))
    quantiles, _, final = june(cases)
    assert quantiles[0, MEDIAN] == pytest.approx(final[0], rel=0.1)


def test_a_backlog_does_not_inflate_the_months_after_it():
    cases = late_cases(daily=(30,), delay=8)
    held_back = cases["onset_date"].between("2022-09-01", "2023-03-31") & (np.arange(len(cases)) % 2 == 0)
    cases.loc[held_back, "report_date"] = pd.Timestamp("2023-05-20")
    quantiles, _, final = june(cases)
    assert quantiles[0, MEDIAN] == pytest.approx(final[0], rel=0.05)


def test_a_zero_so_far_leaves_room_for_cases():
    cases = late_cases(daily=(10, 0.4), delay=40)
    unseen = cases["region"].eq("R1") & cases["onset_date"].ge("2023-06-01")
    cases.loc[unseen, "report_date"] += pd.Timedelta(days=45)
    quantiles, reported, _ = june(cases)
    assert reported[1] == 0
    assert quantiles[1, MEDIAN] >= 3


def test_counts_that_are_revised_down_are_expected_to_fall():
    cases = late_cases(daily=(30,), delay=1)
    discarded = cases.assign(cases=-np.random.default_rng(1).binomial(cases["cases"], 0.3))
    discarded["report_date"] += pd.Timedelta(days=35)
    quantiles, reported, final = june(pd.concat([cases, discarded], ignore_index=True))
    assert quantiles[0, 1] <= final[0] <= quantiles[0, -2] < reported[0]


def forecast_of(snapshot, median):
    quantiles = np.tile(np.expm1(np.log1p(median) + 0.4 * NORMAL).round().clip(0), (4, 1))
    fit = Fit.begin("ensemble", snapshot.panel.completed(), 0)
    parts = {"baseline": np.log1p(quantiles[:, MEDIAN]) - 0.1, "recent_cases": np.full(4, 0.1)}
    return Fit(**vars(fit) | {"status": "ok", "quantiles": quantiles, "contributions": parts})


@pytest.mark.parametrize("factor", [0.25, 4])
def test_the_days_seen_move_next_month_and_the_explanation_adds_up(factor):
    cases = late_cases(daily=(40,), delay=4)
    cases["cases"] = cases["cases"].mask(
        cases["onset_date"] > "2023-06-30", (factor * cases["cases"]).round()
    )
    snapshot, usual = dated_archive(cases).snapshot(JUNE), by_month(cases).loc[JUNE].iloc[0]
    before = forecast_of(snapshot, usual)
    (after,) = updated([before], snapshot)
    moved = np.log(after.quantiles[:, MEDIAN] / usual) / np.log(factor)
    assert moved[0] > 0.5
    assert abs(moved[3]) < moved[0] / 2
    assert after.quantiles[0, 0] >= by_month(known(cases, JUNE)).loc[JUNE + 1].iloc[0]
    assert (after.contributions["nowcast"] > 0).all()
    np.testing.assert_allclose(sum(after.contributions.values()), np.log1p(after.quantiles[:, MEDIAN]))


@pytest.mark.parametrize("seed", range(12))
def test_any_reports_give_ordered_counts(seed):
    random = np.random.default_rng(seed)
    first = str(random.choice(["2021-01-01", "2023-03-01", "2023-06-01"]))
    daily, delay = 10 ** random.uniform(-1.3, 2, random.integers(1, 4)), random.choice([0.01, 5, 150])
    cases = late_cases(daily=daily, delay=delay, first=first, last="2023-08-31", seed=seed)
    if seed % 3 == 0:  # in one batch a month
        cases["report_date"] += pd.offsets.MonthBegin()
    cases.loc[cases.sample(3, random_state=seed).index, "cases"] = [5000, 300, 0]
    snapshot = dated_archive(cases).snapshot(JUNE)
    found = [snapshot.nowcast.quantiles[snapshot.nowcast.listed]]
    if snapshot.nowcast.series:
        found.append(updated([forecast_of(snapshot, random.choice([0, 2, 900]))], snapshot)[0].quantiles)
    for quantiles in found:
        assert (quantiles >= 0).all()
        assert (np.diff(quantiles) >= 0).all()
        assert (quantiles < 1e6).all()


def verdicts(cases, **settings):
    snapshot = dated_archive(cases).snapshot(JUNE)
    return signals(levels_of(snapshot, SignalSettings(**settings))).set_index("method")


def test_a_usual_delay_is_no_disruption_and_no_reason_to_hold():
    cases = known(late_cases(daily=(10,), delay=60, diseases=("Dengue", "Measles", "Mumps")), JUNE)
    assert set(verdicts(cases).loc["disruption", "status"]) == {"none"}
    archive = dated_archive(cases[cases["onset_date"] < "2023-07-01"])
    assert not find_doubts(MonthEvidence(archive.latest(JUNE)))
    assert find_doubts(MonthEvidence(archive.reported(JUNE)))  # the same counts, without their nowcast


def test_a_count_that_will_pass_its_limit_is_a_signal():
    cases = late_cases(daily=(10,), delay=30)
    cases["cases"] *= np.where(cases["onset_date"].between("2023-06-01", run_day(JUNE)), 3, 1)
    signal = verdicts(cases, thresholds={"Dengue": 700}).loc["threshold"]
    assert signal["observed"] < signal["upper"] < signal["nowcast"]
    assert signal["status"] == "new"
