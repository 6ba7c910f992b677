import io
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

from reports.wording.language import Words
from tests.support.bulletins import draft_of, forecast, make_facts, page_text
from tests.support.paths import joined
from tests.support.workspaces import case_table

# From January. Its season begins in July.
WINTER = np.array([500, 900, 300, 100, 40, 20, 10, 20, 30, 60, 100, 200])


def with_paths(sizes, disease="Flu", **options):
    tables = (
        case_table(np.tile(WINTER, 6) // size, region=name, disease=disease) for name, size in sizes.items()
    )
    facts = make_facts(
        *tables, forecasts=[row for name in sizes for row in forecast(disease, [1], region=name)]
    )
    return replace(facts, paths=joined(facts.snapshot.panel, **options)[1])


def rows_of_type(draft, kind):
    return pd.read_csv(io.BytesIO(draft.csv)).query("type == @kind")


def test_an_audience_gets_the_forecast_of_its_own_regions_together():
    facts = with_paths({"A": 1, "B": 2, "C": 10})
    for regions, expected in (None, 800), (["B", "C"], 300):
        draft = draft_of(facts, regions=regions)
        row = rows_of_type(draft, "forecast_sum").iloc[0]
        assert 0.9 * expected < row["median"] < 1.1 * expected
        assert "Forecast, Jan {} likely {}".format(*Words().forecast(SimpleNamespace(**row))) in page_text(
            draft
        )


def test_planners_get_each_places_season_with_the_count_that_will_be_enough():
    draft = draft_of(with_paths({"A": 1, "B": 2}))
    seasons = (
        rows_of_type(draft, "span").query("span == 'season'").fillna({"region": "both"}).set_index("region")
    )
    assert seasons["year_before"].to_dict() == {
        "both": 1.5 * WINTER.sum(),
        "A": WINTER.sum(),
        "B": WINTER.sum() / 2,
    }
    for season in seasons.itertuples():
        printed = Words().forecast(season)
        assert f"Jul 2023–Jun 2024 {printed.median} {printed.at_most}" in page_text(draft)
    assert "Likely peak of the season: February." in page_text(draft)
    assert rows_of_type(draft, "peak").sort_values("chance")["month"].iloc[-1] == "2024-02"


def test_a_series_with_masked_counts_is_in_no_sum():
    facts = with_paths({"A": 1, "B": 10}, disease="HIV")
    assert set(rows_of_type(draft_of(facts), "span")["region"]) == {"A"}
    assert rows_of_type(draft_of(facts, internal=True), "span")["region"].isna().any()
