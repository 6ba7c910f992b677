import numpy as np
import pytest

from forecasting.alerts.signals import chance_above, chances
from forecasting.quantiles import LEVELS, normal_quantiles
from tests.support.alerts import levels_at, panel_of, signals_of
from tests.support.workspaces import seasonal_counts

STEADY = [100] * 72
ABOUT_100 = normal_quantiles(np.array(100), np.array(10)).round()
UNRELATED = "Tuberculosis", "Salmonellosis", "Syphilis", "Malaria"


def course(counts, months, method, **options):
    panel = panel_of(counts)
    rows = (signals_of(panel, month, **options).set_index("method") for month in panel.months[-months:])
    return [one.at[method, "status"] for one in rows]


def fallen(counts):
    return list(signals_of(panel_of(counts)).query("method == 'disruption'")["status"])


def test_a_signal_is_new_then_ongoing_then_ended():
    assert course([*STEADY, 300, 250, 100, 100], 4, "farrington") == ["new", "ongoing", "ended", "none"]
    assert course([5, 10, 11, 9], 3, "threshold", thresholds={"dengue": 10}) == ["none", "new", "ended"]


@pytest.mark.parametrize("gap", [np.nan, 0])
def test_a_late_or_unreported_month_is_not_good_news(gap):
    assert course([*STEADY, 300, gap, gap, 290], 4, "farrington") == ["new", *["not_assessed"] * 2, "ongoing"]


def test_many_falls_at_once_are_one_disruption_and_one_fall_is_none():
    def after(*ends, names=UNRELATED):
        return fallen({name: [*STEADY, *end] for name, end in zip(names, ends, strict=False)})

    assert after([50], [0], [60], [100]) == ["new", "new", "new", "none"]
    assert after([50], [100], [100], [100]) == ["none"] * 4
    assert after(*[[50, 50]] * 3) == ["ongoing"] * 3
    assert after(*[[50, 100]] * 3) == ["ended"] * 3
    assert after(*[[50, np.nan]] * 3) == ["not_assessed"] * 3
    assert after(*[[50]] * 3, names=["Influenza", "Pertussis", "Mumps"]) == ["none"] * 3


def test_a_quiet_month_in_a_quiet_year_is_no_disruption():
    assert fallen(dict.fromkeys(UNRELATED, (*STEADY, *[75] * 11, 65))) == ["none"] * 4


def test_diseases_that_move_by_themselves_hardly_ever_fall_together():
    names = *UNRELATED, "Norovirus", "Chickenpox", "Lyme disease"
    random = np.random.default_rng(0)
    months = (random.poisson(40 * random.lognormal(0, 0.35, (7, 60))) for _ in range(100))
    assert sum("new" in fallen(dict(zip(names, one, strict=True))) for one in months) <= 2


def test_the_chance_is_read_from_the_quantiles():
    assert chance_above(112, normal_quantiles(np.array(100), np.array(10))) == pytest.approx(0.106, abs=0.005)
    assert chance_above(0, np.where(LEVELS > 0.8, 1, 0)) == pytest.approx(0.175)
    assert (chance_above(0, 0 * LEVELS), chance_above(0, ABOUT_100)) == (0.01, 0.99)


def test_a_coming_months_threshold_is_the_limit_it_will_be_judged_by():
    panel = panel_of(dict.fromkeys(["Dengue", "Measles", "Cholera"], seasonal_counts(75)))
    coming = np.broadcast_to(ABOUT_100, (3, 3, len(LEVELS)))
    rows = chances(levels_at(panel, "2023-09", thresholds={"Measles": 100}), coming)
    third = rows[rows["horizon"] == 3].set_index("disease")["threshold"].to_dict()
    limit = signals_of(panel).set_index("method").loc["farrington", "upper"].iloc[0]
    assert third == {"Dengue": limit, "Measles": 100, "Cholera": 0}
