import numpy as np
import pytest

from forecasting.alerts.steps import Step, find_steps
from forecasting.alerts.usual import endemic_channel
from forecasting.data.panel import Series
from tests.support.alerts import alert_of, course, panel_of

SEASON = np.array([900, 600, 200, 40, 10, 5, 5, 5, 5, 10, 50, 300])


def noisy(years, seed=0, level=10, spread=0.15):
    random = np.random.default_rng(seed)
    means = np.tile(SEASON, years) * level
    return random.poisson(means * random.lognormal(0, spread, len(means))).astype(float)


def steps_of(*rows, disease="Dengue"):
    return find_steps(np.array(rows, float), [Series("North", disease)] * len(rows))


def next_year(counts):
    return np.array(endemic_channel(counts[None], len(counts) + np.arange(12)))[:, 0]


@pytest.mark.parametrize(
    ("years", "median"),
    [
        ((80, 120, 100, 90, 110), 100),
        ((9999, 10, 20, 30, 40, 50, 60, 70), 40),
        ((100, np.nan, 120, 110), 110),
    ],
)
def test_usual_is_the_median_of_the_month_in_seven_years(years, median):
    low, middle, high = next_year(np.repeat(np.array(years, float), 12))[:, -1]
    assert low < middle == median < high


def test_two_years_say_nothing_of_what_is_usual():
    assert np.isnan(next_year(noisy(2))).all()
    found = alert_of(panel_of([50] * 20))
    assert (found.usual, found.level, found.reason) == (None, None, "short_history")


def test_only_a_disease_that_hardly_occurs_is_usually_absent():
    assert not next_year(np.zeros(84)).any()
    assert (next_year(np.tile([0, 0, 0, 0, 1.0], 17))[2] == 1).all()


@pytest.mark.parametrize("spread", [0.2, 0.4])
def test_the_range_holds_most_ordinary_months(spread):
    counts = np.array([noisy(8, seed, spread=spread) for seed in range(200)])
    low, _, high = endemic_channel(counts, np.arange(84, 96))
    assert 0.7 < ((low <= counts[:, 84:]) & (counts[:, 84:] <= high)).mean() < 0.85


@pytest.mark.parametrize("epidemics", [[2], [1, 5], [5, 6]])
def test_past_epidemics_hardly_lift_it(epidemics):
    counts = noisy(7)
    with_them = counts * np.where(np.isin(np.arange(84) // 12, epidemics), 20, 1)
    _, middle, high = np.median(next_year(with_them) / next_year(counts), axis=1)
    assert middle < 1.1
    assert high < 1.3


def test_a_months_range_is_the_same_in_every_issue():
    counts = noisy(9)
    counts[-14:-9] *= 10
    issues = [endemic_channel(counts[None, :end], np.array([100])) for end in range(89, 109)]
    assert np.ptp(issues, axis=0).max() == 0


def test_an_earlier_epidemic_does_not_hide_the_next():
    counts = np.tile(SEASON * 100, 8)
    counts[-28:-24] = 60_000, 200_000, 480_000, 450_000
    counts[-2] = 60_000
    assert alert_of(panel_of(counts[:-1], last="2023-11")).level == "epidemic"


@pytest.mark.parametrize(("factor", "kind"), [(0, "began"), (1 / 3, "rose"), (3, "fell")])
@pytest.mark.parametrize("seed", range(3))
def test_usual_starts_at_a_lasting_step(factor, kind, seed):
    counts = noisy(9, seed)
    counts[:-38] = (counts[:-38] * factor).round()
    assert steps_of(counts) == {0: Step(70, kind)}
    found = alert_of(panel_of(counts))
    assert found.usual == pytest.approx(3000, rel=0.25)
    assert str(found.usual_since.date()) == "2020-11-01"


def test_epidemics_trends_and_rare_diseases_are_no_steps():
    months, counts = np.arange(108), noisy(9)
    rows = [
        counts,
        counts * np.where(months >= 94, 8, 1),
        counts * np.where((months >= 83) & (months < 107), 8, 1),
        counts * np.where((months >= 72) & (months % 12 < 5), 8, 1),
        counts * np.r_[np.ones(86), 2 + 10 * np.sin(np.linspace(0, np.pi, 22)) ** 2],
        counts * 1.2 ** (months / 12),
        np.where((months >= 80) & (months < 85), 500, 0),
        np.random.default_rng(0).poisson(0.3, 108),
    ]
    assert steps_of(*rows) == {}


def test_a_long_epidemic_of_a_grave_disease_does_not_become_usual():
    rows = [*[3] * 72, *[300] * 36], [*[0] * 84, *[300] * 24]
    assert len(steps_of(*rows)) == 2
    assert steps_of(*rows, disease="Measles") == {}


def test_reporting_has_not_begun_if_the_cases_have_gone_again():
    assert steps_of([*[0] * 72, *[300] * 24, *[0] * 8]) == {}


def test_a_step_up_is_an_alert_until_it_has_lasted_and_then_normal():
    levels = course(panel_of([*[100] * 72, *[400] * 40]), 40, "level")
    assert levels == ["epidemic"] * 17 + ["normal"] * 23


def test_an_outbreak_after_a_step_down_is_not_hidden_by_the_old_level():
    assert alert_of(panel_of([*[300] * 60, *[30] * 40, 280])).level == "epidemic"
