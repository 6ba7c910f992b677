import io
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

from reports.language import Words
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
        assert "{} ({})".format(*Words().forecast(SimpleNamespace(**row))) in page_text(draft)


def test_a_sharp_season_is_told_with_the_last_one_and_its_peak():
    draft = draft_of(with_paths({"A": 1, "B": 1}), settings={"panels": 1})
    season = rows_of_type(draft, "span").set_index("span").loc["season"]
    assert season["year_before"] == 2 * WINTER.sum()
    about = Words().forecast(SimpleNamespace(**season)).median
    assert f"The season from July 2023 to June 2024 will probably come to about {about} " in page_text(draft)
    assert "A year earlier there were about 4,600." in page_text(draft)
    assert "The peak will probably be in February." in page_text(draft)
    assert rows_of_type(draft, "peak").set_index("month")["chance"].idxmax() == "2024-02"


def test_a_vague_season_is_left_to_the_csv():
    draft = draft_of(with_paths({"A": 1}, spread=2.5), settings={"panels": 1})
    assert "will probably come to" not in page_text(draft)
    assert len(rows_of_type(draft, "span"))


def test_a_series_with_masked_counts_is_in_no_sum():
    facts = with_paths({"A": 1, "B": 10}, disease="HIV")
    assert rows_of_type(draft_of(facts), "span").empty
    assert len(rows_of_type(draft_of(facts, internal=True), "span"))
