import re

import numpy as np
import pandas as pd
import pytest

from reports.rounding import rounded
from tests.support.bulletins import MONTH, draft_of, forecast, make_facts, page_text, steady

MONTHS = pd.period_range(end=MONTH, periods=72)
OWN = {"baseline": np.log(101), "season": np.log(1.5), "recent_cases": np.log(0.8)}


def contributions(effects, region="North", kinds=None):
    rows = [(region, "Dengue", 1, name, name, value) for name, value in OWN.items()]
    kinds = kinds or {}
    return rows + [(region, "Dengue", 1, n, kinds.get(n, "weather"), value) for n, value in effects.items()]


def skill(name, verdict, region="North"):
    return region, "Dengue", name, verdict, 0.04, "weather", None, np.nan


def cause(name, value, usual, effect, months=(MONTH, MONTH), region="North"):
    return region, "Dengue", name, 1, *(month.start_time for month in months), value, usual, effect


def summary_of(facts, **audience):
    return page_text(draft_of(facts, **audience)).split("For planning")[1].split("Track record")[0]


def summary(effects, *, verdict="helped", values=None, lags=None, median=120, **rows):
    """`verdict` is that on the first driver. The others have not been shown to help."""
    drivers = [
        ("North", name, month, "weather", value, "station")
        for name, series in (values or {}).items()
        for month, value in zip(MONTHS, series, strict=True)
    ]
    facts = make_facts(
        steady("Dengue"),
        forecasts=forecast("Dengue", [median]),
        contributions=contributions(effects),
        driver_skill=[skill(name, "not_shown" if at else verdict) for at, name in enumerate(effects)],
        drivers=drivers,
        lags=lags,
        **rows,
    )
    return summary_of(facts)


def test_b5_a_bar_says_what_the_driver_did_what_that_does_and_how_good_the_evidence_is():
    rows = {"driver_values": [cause("humidity", 62, 71, 0.1)], "units": [("humidity", "%")]}
    assert (
        "A usual January 100 Season and trend +9 Humidity Drier than usual (December): 62.0 % against 71.0 % "
        "+11 (+10%) Not yet shown to help Forecast for January 120"
    ) in summary({"humidity": np.log(1.1)}, verdict="not_shown", **rows)


def test_b5_a_forecast_does_not_start_from_a_usual_month_without_cases():
    facts = make_facts(
        steady("Dengue", 80, level=0),
        forecasts=forecast("Dengue", [89]),
        contributions=contributions({"rain": 0.2}),
    )
    assert "Cases in December 80 Season and trend −7 Rain +16" in summary_of(facts)


@pytest.mark.parametrize("seed", range(4))
def test_the_steps_add_up_to_the_printed_forecast(seed):
    random = np.random.default_rng(seed)
    median = int(10 ** random.uniform(1, 5))
    effects = dict(zip(["rain", "wind", "other_regions"], random.normal(0, 0.3, 3), strict=True))
    steps = re.sub(r"\S*%\S*", "", summary(effects, median=median).split("Evidence")[1])
    *parts, total = (int(n.replace(",", "").replace("−", "-")) for n in re.findall(r"[+−]?\d[\d,]*", steps))
    assert len(parts) == 4
    assert sum(parts) == total == rounded(median)


@pytest.mark.parametrize(
    ("names", "label"), [(("tmax_c", "mean_temp"), "Temperature"), (("t_a", "t_b"), "T a")]
)
def test_identical_columns_are_explained_together(names, label):
    noise = np.random.default_rng(0).normal(100, 10, len(MONTHS))
    text = summary(dict.fromkeys(names, np.log(0.9)), values=dict.fromkeys(names, noise))
    assert f"{label} −28 (−19%)" in text
    assert text.count("%)") == 1


@pytest.mark.parametrize(
    ("verdict", "sentence"),
    [
        ("helped", "Improved past forecasts by 4%"),
        ("worse", "Made past forecasts worse"),
        (None, "Not tested yet"),
    ],
)
def test_a_kind_has_one_verdict(verdict, sentence):
    assert sentence in summary({"rain": np.log(1.3)}, verdict=verdict)


def test_a_slight_driver_is_named_without_a_verdict_of_its_own():
    text = summary({"rain": np.log(1.3), "wind": -0.015})
    assert "Wind −2 (−1%) Improved past forecasts by 4%" in text
    assert "Not yet shown" not in text


@pytest.mark.parametrize("next_month", [0, 0.04])
def test_a_driver_is_told_for_the_month_that_it_moves_most(next_month):
    facts = make_facts(
        steady("Dengue"),
        forecasts=forecast("Dengue", [120, 150]),
        contributions=[
            *contributions({"rain": next_month}),
            ("North", "Dengue", 2, "rain", "weather", np.log(1.2)),
        ],
    )
    assert "+20% in February Not tested yet" in summary_of(facts)


def test_p6_no_variable_contradicts_a_kind_that_helps():
    facts = make_facts(
        steady("Dengue"),
        forecasts=forecast("Dengue", [120]),
        contributions=contributions({"rain": np.log(1.2)}),
        driver_skill=[("North", "Dengue", "rain", "not_shown", 0.01, "weather", "helped", 0.06)],
    )
    text = page_text(draft_of(facts, settings={"panels": 1}))
    assert "Rain +20 (+20%) Improved past forecasts by 6%" in text
    assert "Not yet shown" not in text


def test_drivers_without_an_effect_are_said_to_have_none():
    text = summary({"wind": 0.002}, values={"wind": np.arange(72.0)})
    assert "Nothing outside the counts moves these forecasts by as much as 1%: Dengue." in text
    assert "A usual January" not in text


@pytest.mark.parametrize(
    ("south", "said"),
    [
        (0.9, "(+5%) by place, −10% to +20% Improved past"),
        (0.81, "their total by under 1%, by rain (up to 20%;"),
    ],
)
def test_a_sum_is_explained_from_its_places(south, said):
    rains = {"North": 1.2, "South": south}
    facts = make_facts(
        *(steady("Dengue", region=region) for region in rains),
        steady("Dengue", region="All", level=200),
        totals=[{"region": "All", "sum_of": list(rains)}],
        forecasts=[
            row
            for region, median in {"North": 144, "South": 108, "All": 252}.items()
            for row in forecast("Dengue", [median], region=region)
        ],
        contributions=[
            row for region, rain in rains.items() for row in contributions({"rain": np.log(rain)}, region)
        ],
        driver_skill=[skill("rain", "helped", region) for region in rains],
        drivers=[("North", "rain", MONTH, "weather", 1.0, "station")],
    )
    assert said in summary_of(facts)


def test_without_drivers_one_sentence_says_so():
    facts = make_facts(steady("Dengue"), forecasts=forecast("Dengue", [150]), contributions=contributions({}))
    assert "The forecasts rest on the counts alone" in summary_of(facts)
    assert "What moves" not in summary_of(facts)


def test_the_values_are_those_of_the_months_that_gave_the_effect():
    rows = [cause("rain", 80, 100, -0.3), cause("rain", 160, 110, 0.5, (MONTH - 5, MONTH - 3))]
    assert ("Rain Wetter than usual (July to September): 160 against 110 +22") in summary(
        {"rain": 0.2}, driver_values=rows
    )
    assert "Rain Drier than usual (December): 80 against 100 −13" in summary(
        {"rain": -0.1}, driver_values=rows
    )


def test_recent_cases_are_named_only_where_they_point_the_way_of_their_step():
    def step(now, median):
        rows = {"forecasts": forecast("Dengue", [median]), "contributions": contributions({"rain": 0.05})}
        return summary_of(make_facts(steady("Dengue", now), **rows))

    assert "Recent cases About 300 in December, against a usual 100 +138" in step(300, 250)
    assert "Season and trend −24" in step(300, 80)
