import numpy as np
import pandas as pd
import pytest

from tests.support.bulletins import MONTH, draft_of, forecast, make_facts, page_text
from tests.support.workspaces import case_table, seasonal_counts

MONTHS = pd.period_range(end=MONTH, periods=72)


def panel(effects, *, helped=True, values=None, lags=None):
    """`helped` is the verdict on the first driver. The others have not helped."""
    parts = {"baseline": np.log(101), "season": np.log(1.5), "recent_cases": np.log(0.8)}
    rows = [("North", "Dengue", 1, name, name, value) for name, value in parts.items()]
    rows += [("North", "Dengue", 1, name, "weather", value) for name, value in effects.items()]
    drivers = [
        ("North", name, month, "weather", value, "station")
        for name, series in (values or {}).items()
        for month, value in zip(MONTHS, series, strict=True)
    ]
    facts = make_facts(
        case_table(seasonal_counts()),
        forecasts=forecast("Dengue", [120]),
        contributions=rows,
        driver_skill=[("North", "Dengue", name, helped and name in list(effects)[:1]) for name in effects],
        drivers=drivers,
        lags=lags,
    )
    return page_text(draft_of(facts, settings={"panels": 1})).split("In focus")[1].split("About the data")[0]


def noise(seed=0):
    return np.random.default_rng(seed).normal(100, 10, len(MONTHS))


def test_effects_are_percentages_with_plain_labels():
    text = panel({"rain_mm": np.log(1.12)}, values={"rain_mm": [*noise()[:-2], 300, 300]})
    assert "about 100: Time of year +50% Recent cases −20% Weather +12%" in text
    assert "Rain: raises the January forecast by about 12%." in text
    assert "In November and December it was well above usual" in text


@pytest.mark.parametrize(
    ("names", "label"), [(("tmax_c", "mean_temp"), "Temperature"), (("t_a", "t_b"), "T a")]
)
def test_identical_columns_are_explained_together(names, label):
    text = panel(dict.fromkeys(names, np.log(0.9)), values=dict.fromkeys(names, noise()))
    assert f"{label}: lowers the January forecast by about 19%." in text
    assert text.count("the January forecast by") == 1


def test_a_story_uses_only_values_that_the_models_could_see():
    text = panel({"rain": 0.2}, values={"rain": [*noise()[:-4], 0, 0, 300, 300]}, lags={"station": 2})
    assert "In September and October it was well below usual" in text


@pytest.mark.parametrize(("helped", "sentence"), [(False, "did not improve"), (None, "could not be tested")])
def test_drivers_that_have_not_helped_get_no_story(helped, sentence):
    text = panel({"rain": np.log(1.3)}, helped=helped, values={"rain": noise()})
    assert sentence in text
    assert "Rain" not in text
    assert "Weather" not in text
    assert "All else +30%" in text


def test_noise_beside_a_real_driver_is_not_presented():
    text = panel({"rain": np.log(1.1), "wind": np.log(1.4)})
    assert "Weather +10% All else +40%" in text
    assert "Wind" not in text


def test_a_slight_effect_gets_no_story():
    assert "changes this one little" in panel({"wind": 0.02})


def test_a_region_without_the_drivers_that_others_have_gets_its_panel():
    parts = {"baseline": np.log(101), "season": np.log(1.5)}
    facts = make_facts(
        case_table(seasonal_counts()),
        case_table(seasonal_counts(), region="South"),
        forecasts=forecast("Dengue", [150]),
        contributions=[("North", "Dengue", 1, name, name, value) for name, value in parts.items()],
        drivers=[("South", "rain_mm", MONTH, "weather", 1.0, "station")],
        lags={"station": 0},
    )
    for audience in {}, {"regions": ["North"]}:
        assert "Time of year +50%" in page_text(draft_of(facts, settings={"panels": 2}, **audience))
