import re

import numpy as np
import pandas as pd
import pytest

from reports.language import rounded
from tests.support.bulletins import MONTH, draft_of, forecast, make_facts, page_text, steady

MONTHS = pd.period_range(end=MONTH, periods=72)
OWN = {"baseline": np.log(101), "season": np.log(1.5), "recent_cases": np.log(0.8)}


def contributions(effects, region="North", kinds=None):
    rows = [(region, "Dengue", 1, name, name, value) for name, value in OWN.items()]
    kinds = kinds or {}
    return rows + [(region, "Dengue", 1, n, kinds.get(n, "weather"), value) for n, value in effects.items()]


def skill(name, verdict, region="North"):
    return region, "Dengue", name, verdict, 0.04, "weather", None, np.nan


def panel(effects, *, verdict="helped", values=None, lags=None, median=120, **rows):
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
    return page_text(draft_of(facts, settings={"panels": 1})).split("In focus")[1].split("What moves")[0]


def test_a_driver_is_named_with_its_value_its_effect_and_its_evidence():
    values = {"mean_temp": [27.9] * 71 + [29.3]}
    text = panel({"mean_temp": np.log(1.1)}, verdict="not_shown", values=values, units=[("mean_temp", "C")])
    assert "A usual January 100 This year’s level +9 Temperature +11 Forecast 120" in text
    assert (
        "Temperature: 29.3 °C in December, against a usual 27.9 °C; this raises the forecast for January by "
        "about 10%. Not yet shown to improve this disease’s forecasts here: temperature."
    ) in text


@pytest.mark.parametrize("seed", range(4))
def test_the_steps_add_up_to_the_printed_forecast(seed):
    random = np.random.default_rng(seed)
    median = int(10 ** random.uniform(1, 5))
    effects = dict(zip(["rain", "wind", "other_regions"], random.normal(0, 0.3, 3), strict=True))
    steps = panel(effects, median=median).split("adds up")[1].split("How past")[0]
    *parts, total = (int(n.replace(",", "").replace("−", "-")) for n in re.findall(r"[+−]?\d[\d,]*", steps))
    assert sum(parts) == total == rounded(median)
    assert "%" not in steps


@pytest.mark.parametrize(
    ("names", "label"), [(("tmax_c", "mean_temp"), "Temperature"), (("t_a", "t_b"), "T a")]
)
def test_identical_columns_are_explained_together(names, label):
    noise = np.random.default_rng(0).normal(100, 10, len(MONTHS))
    text = panel(dict.fromkeys(names, np.log(0.9)), values=dict.fromkeys(names, noise))
    assert re.search(f"{label}: [^:]*lowers the forecast for January by about 19%.", text)
    assert text.count("the forecast for January by") == 1


def test_an_older_month_that_stands_out_is_told_beside_the_latest_and_not_in_its_place():
    text = panel({"rain": 0.2}, values={"rain": [100] * 66 + [150, 190, 150, 100, 100, 80]})
    assert "Rain: 190 and 80 in August and December, against a usual 100 and 100;" in text


def test_a_story_uses_only_values_that_the_models_could_see():
    text = panel({"rain": 0.2}, values={"rain": [100] * 69 + [20, 300, 300]}, lags={"station": 2})
    assert "Rain: 20 in October, against a usual 100" in text


@pytest.mark.parametrize(
    ("verdict", "sentence"),
    [
        ("helped", "Shown to improve this disease’s forecasts here: rain (by 4%)."),
        ("worse", "Has made this disease’s past forecasts worse: rain."),
        (None, "Too few past forecasts to test: rain."),
    ],
)
def test_each_driver_has_its_own_evidence(verdict, sentence):
    text = panel({"rain": np.log(1.3), "wind": -0.015}, verdict=verdict)
    assert sentence in text
    assert "Moving these forecasts by under 2% each: wind." in text
    assert "Not yet shown to improve this disease’s forecasts here: wind." in text


def test_a_driver_that_moves_only_a_later_month_is_named_too():
    facts = make_facts(
        steady("Dengue"),
        forecasts=forecast("Dengue", [120, 150]),
        contributions=[*contributions({"rain": 0}), ("North", "Dengue", 2, "rain", "weather", np.log(1.2))],
    )
    assert (
        "Rain: raises the forecast for February by about 20%. Too few past forecasts to test: rain."
    ) in page_text(draft_of(facts, settings={"panels": 1}))


def test_a_kind_that_helps_as_a_whole_is_no_evidence_for_one_of_its_drivers():
    facts = make_facts(
        steady("Dengue"),
        forecasts=forecast("Dengue", [120]),
        contributions=contributions({"rain": np.log(1.2)}),
        driver_skill=[("North", "Dengue", "rain", "not_shown", 0.01, "weather", "helped", 0.06)],
    )
    text = page_text(draft_of(facts, settings={"panels": 1}))
    assert "Shown to improve this disease’s forecasts here: weather as a whole (by 6%)." in text
    assert "Not yet shown to improve this disease’s forecasts here: rain." in text
    assert "Weather Rain +20% Not yet shown to help" in text


def test_drivers_without_an_effect_are_said_to_have_none():
    assert "No outside data moves these forecasts by as much as 1%." in panel({"wind": 0.002})


def test_a_disease_has_one_summary_of_every_kind_of_data_across_its_regions():
    kinds = {"pm25": "pollutant", "cpi": "economy", "fever": "search"}
    effects = {"North": np.log(1.2), "South": np.log(0.9)}
    facts = make_facts(
        *(steady("Dengue", region=region) for region in effects),
        forecasts=[*forecast("Dengue", [240]), *forecast("Dengue", [90], region="South")],
        contributions=[
            row
            for region, rain in effects.items()
            for row in contributions({"rain": rain} | dict.fromkeys(kinds, 0), region, kinds)
        ],
        driver_skill=[skill("rain", "helped", region) for region in effects],
    )
    summary = page_text(draft_of(facts)).split("What moves the forecasts for January")[1]
    for row in (
        "Case counts This year’s level, against a usual January +50%",
        "Weather Rain +10% −10% to +20% Improved past forecasts by 4%",
        "Air pollution Fine particles (PM2.5) <1%",
        "Economy Consumer prices <1%",
        "Web searches Search interest <1%",
    ):
        assert row in summary


def test_a_region_without_the_drivers_that_others_have_gets_its_panel():
    facts = make_facts(
        steady("Dengue"),
        steady("Dengue", region="South"),
        forecasts=forecast("Dengue", [150]),
        contributions=contributions({}),
        drivers=[("South", "rain_mm", MONTH, "weather", 1.0, "station")],
        lags={"station": 0},
    )
    for audience in {}, {"regions": ["North"]}:
        assert "This year’s level +50" in page_text(draft_of(facts, settings={"panels": 3}, **audience))


def test_months_on_both_sides_of_the_usual_are_given_together():
    text = panel({"rain": -0.1}, values={"rain": [100] * 69 + [160, 60, 101]})
    assert "Rain: 160 and 60 in October and November, against a usual 100 and 100; this lowers" in text
