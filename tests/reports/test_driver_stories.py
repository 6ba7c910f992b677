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


def cause(name, value, usual, effect, months=(MONTH, MONTH), region="North"):
    return region, "Dengue", name, 1, *(month.start_time for month in months), value, usual, effect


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
    rows = {"driver_values": [cause("mean_temp", 29.3, 27.9, 0.1)], "units": [("mean_temp", "C")]}
    text = panel({"mean_temp": np.log(1.1)}, verdict="not_shown", **rows)
    assert "A usual January 100 This year’s level +9 Temperature +11 Forecast 120" in text
    assert (
        "Temperature: 29.3 °C in December, against a usual 27.9 °C; this raises the forecast for January by "
        "about 10%. Not yet shown to improve this disease’s forecasts here: weather."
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


@pytest.mark.parametrize(
    ("verdict", "sentence"),
    [
        ("helped", "Shown to improve this disease’s forecasts here: weather (by 4%)."),
        ("worse", "Has made this disease’s past forecasts worse: weather."),
        (None, "Too few past forecasts to test: weather."),
    ],
)
def test_a_kind_has_one_verdict(verdict, sentence):
    assert sentence in panel({"rain": np.log(1.3)}, verdict=verdict)


def test_a_slight_driver_is_named_without_a_verdict_of_its_own():
    text = panel({"rain": np.log(1.3), "wind": -0.015})
    assert "Moving these forecasts by under 2% each: wind." in text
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
    assert (
        "Rain: raises the forecast for February by about 20%. Too few past forecasts to test: weather."
    ) in page_text(draft_of(facts, settings={"panels": 1}))


def test_p6_no_variable_contradicts_a_kind_that_helps():
    facts = make_facts(
        steady("Dengue"),
        forecasts=forecast("Dengue", [120]),
        contributions=contributions({"rain": np.log(1.2)}),
        driver_skill=[("North", "Dengue", "rain", "not_shown", 0.01, "weather", "helped", 0.06)],
    )
    text = page_text(draft_of(facts, settings={"panels": 1}))
    assert "Shown to improve this disease’s forecasts here: weather (by 6%)." in text
    assert "Weather Rain +20% Improved past forecasts by 6%" in text
    assert "Not yet shown" not in text


def test_drivers_without_an_effect_are_said_to_have_none():
    assert "No outside data moves these forecasts by as much as 1%." in panel({"wind": 0.002})


def test_a_disease_has_one_summary_of_every_kind_of_data_across_its_regions():
    kinds = {"pm25": "pollutant", "cpi": "economy", "fever": "search"}
    effects = {"North": np.log(1.2), "South": np.log(0.9)}
    facts = make_facts(
        *(steady("Dengue", region=region) for region in effects),
        forecasts=[*forecast("Dengue", [144]), *forecast("Dengue", [108], region="South")],
        contributions=[
            row
            for region, rain in effects.items()
            for row in contributions({"rain": rain} | dict.fromkeys(kinds, 0), region, kinds)
        ],
        driver_skill=[skill("rain", "helped", region) for region in effects],
    )
    summary = page_text(draft_of(facts)).split("What moves the forecasts for January")[1]
    for row in (
        "Weather Rain +5% −10% to +20% Improved past forecasts by 4%",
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


def test_the_values_are_those_of_the_months_that_gave_the_effect():
    rows = [cause("rain", 80, 100, -0.3), cause("rain", 160, 110, 0.5, (MONTH - 5, MONTH - 3))]
    assert (
        "Rain: 160 in the average month from July to September, against a usual 110; this raises"
    ) in panel({"rain": 0.2}, driver_values=rows)
    assert "Rain: 80 in December, against a usual 100; this lowers" in panel(
        {"rain": -0.1}, driver_values=rows
    )


def test_the_summary_has_every_step_that_the_counts_make():
    late = ("North", "Dengue", 1, "nowcast", "nowcast", np.log(1.5))
    facts = make_facts(
        steady("Dengue"),
        forecasts=forecast("Dengue", [120]),
        contributions=[*contributions({"rain": 0}), late],
    )
    summary = page_text(draft_of(facts)).split("What moves the forecasts for January")[1]
    assert "This year’s level, against a usual January −20% Reports still to come +40%" in summary
