"""Someone else's forecasts, as a source."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
import time_machine

from etl.errors import SourceError
from etl.files.forecast_files import read_forecast_files
from etl.files.source import ForecastSource
from forecasting.quantiles import LEVELS, NORMAL
from tests.support.workspaces import case_table, make_workspace, query, seasonal_counts

SOURCE = '[[sources]]\nname = "partner"\nkind = "forecasts"\npath = "partner.csv"\n'
ALONE = '[forecast]\nmodels = ["random_walk"]\nworkers = 1\nhorizon = 4\n'
JOINED = ALONE.replace('"random_walk"', '"random_walk", "partner"')
COUNTS = {region: seasonal_counts(66, seed=seed) for seed, region in enumerate(["North", "South"])}


def cases(last="2023-12"):
    rows = pd.concat(case_table(counts, region=name, last="2024-06") for name, counts in COUNTS.items())
    return rows[rows["month"] <= last]


def submission(*origins, median=120, horizons=(1, 2), locations=("North",), target="Dengue"):
    return pd.DataFrame(
        {
            "reference_date": pd.Period(origin).end_time.date(),
            "target": target,
            "horizon": horizon,
            "location": location,
            "target_end_date": (pd.Period(origin) + horizon).end_time.date(),
            "output_type": "quantile",
            "output_type_id": level,
            "value": round(median * np.exp(0.1 * z), 2),
        }
        for origin in origins
        for location in locations
        for horizon in horizons
        for level, z in zip(LEVELS, NORMAL, strict=True)
    )


def workspace(folder, rows, forecast=JOINED, last="2023-12", lines=""):
    make_workspace(folder, cases(last), forecast=forecast, settings=SOURCE + lines)
    rows.to_csv(folder / "partner.csv", index=False)
    return folder


def partner_s(folder):
    columns = "strftime(origin, '%Y-%m'), region, horizon, median, issued"
    return sorted(query(folder, f"select {columns} from forecasts where model = 'partner'"))


def ensemble(folder):
    return query(
        folder,
        "select origin, region, horizon, median, upper95 from forecasts"
        " where model = 'ensemble' order by all",
    )


def test_one_that_is_in_time_joins_the_ensemble_where_it_has_a_forecast(casecast, run_forecast, tmp_path):
    rows = submission("2023-12", horizons=(1, 3))
    joined, alone = workspace(tmp_path / "a", rows), workspace(tmp_path / "b", rows, ALONE)
    casecast("run", "-w", joined)
    run_forecast(alone)

    assert partner_s(joined) == partner_s(alone) == [("2023-12", "North", h, 120, True) for h in (1, 3)]
    moved = {
        new[1:3]: (old[3], new[3])
        for new, old in zip(ensemble(joined), ensemble(alone), strict=True)
        if new[3] != old[3]
    }
    assert set(moved) == {("North", 1), ("North", 3)}
    assert all(new == pytest.approx(np.sqrt(old * 120), rel=0.02) for old, new in moved.values())
    sql = (
        "select exp(sum(contribution)) - 1 from driver_contributions"
        " where region = 'North' and origin = '2023-12-01' group by horizon order by horizon"
    )
    assert [one for (one,) in query(joined, sql)] == pytest.approx(
        [row[3] for row in ensemble(joined)[-8:-4]], abs=0.01
    )
    assert "All is well" in casecast("status", "-w", joined).out


def test_hindsight_is_scored_but_enters_no_ensemble_and_no_weight(casecast, run_forecast, tmp_path):
    past = [str(month) for month in pd.period_range("2021-01", "2023-11", freq="M")]
    truth = cases("2024-06").query("region == 'North'").set_index("month")["cases"]
    perfect = [submission(one, median=truth[str(pd.Period(one) + 1)], horizons=[1]) for one in past]
    now = submission("2023-12")
    folder, fair = workspace(tmp_path / "a", pd.concat([*perfect, now])), workspace(tmp_path / "b", now)

    assert (
        "2021-01, 2021-02, 2021-03, 2021-04, 2021-05 and 30 more came after the run day"
        in casecast("check", "-w", folder).out
    )
    run_forecast(folder), run_forecast(fair)

    assert ensemble(folder) == ensemble(fair)
    assert query(
        folder, "select max(abs(error)), bool_or(issued) from forecast_errors where model = 'partner'"
    ) == [(0, False)]
    table = casecast("backtest", "--origins", "2023-01:2023-03", "-w", folder).out
    assert table.index("partner (late)") < table.index("ensemble ", table.index("in 95%"))
    assert query(folder, "select distinct model from model_scores where model like 'partner%'") == [
        ("partner (late)",)
    ]
    assert ensemble(folder) == ensemble(fair)


def test_what_comes_after_the_issue_stays_out_of_a_correction_and_replaces_nothing(run_forecast, tmp_path):
    folder = workspace(tmp_path / "w", submission("2023-12"))
    run_forecast(folder)
    issued = ensemble(folder)

    workspace(folder, submission("2023-12", median=9, locations=("North", "South")))
    assert "changed" not in run_forecast(folder).text
    expected = [("2023-12", "North", h, 120, True) for h in (1, 2)] + [
        ("2023-12", "South", h, 9, False) for h in (1, 2)
    ]
    assert partner_s(folder) == expected
    assert "Nothing has changed" in run_forecast(folder, "--correct").out
    assert ensemble(folder) == issued

    revised = cases().assign(cases=lambda rows: rows["cases"] + (rows["month"] == "2023-11"))
    revised.to_csv(folder / "cases.csv", index=False)
    assert "version 2" in run_forecast(folder, "--correct").out
    assert partner_s(folder) == expected
    assert [row[3] for row in ensemble(folder)[-4:]] == [row[3] for row in issued[-4:]]


def test_a_bad_partner_loses_its_weight_over_the_months(run_forecast, tmp_path):
    folder, weights = tmp_path / "w", []
    # 2023-05 is one of the origins whose errors weight the members. Each month's file replaces the last.
    for month, median in ("2023-05", 280), ("2023-08", 70):
        workspace(folder, submission(month, median=median, horizons=(1, 2, 3)), last=month)
        run_forecast(folder)
        sql = (
            "select choice ->> '$.weights.partner[0]' from model_fits"
            " where model = 'ensemble' and issued and region = 'North' order by origin"
        )
        weights = [float(one) for (one,) in query(folder, sql)]
    assert weights[0] == 0.5
    assert weights[1] < 0.25
    assert {row[0] for row in partner_s(folder) if row[-1]} == {"2023-05", "2023-08"}


@pytest.mark.parametrize(("day", "in_time"), [(10, True), (11, False)])
def test_a_month_that_was_never_issued_has_its_scheduled_run_day(
    casecast, run_forecast, tmp_path, day, in_time
):
    folder = workspace(tmp_path / "w", submission("2023-11"), last="2023-10")
    with time_machine.travel(datetime(2023, 12, day, 12, tzinfo=UTC)):
        casecast("ingest", "-w", folder)
    cases().to_csv(folder / "cases.csv", index=False)
    run_forecast(folder)
    sql = "select count(choice -> '$.weights.partner') from model_fits where model = 'ensemble'"
    assert query(folder, sql) == [(int(in_time),)]


def test_unknown_names_are_told_and_can_be_mapped_afterwards(casecast, run_forecast, tmp_path):
    rows = [
        submission("2023-12", locations=("NORTH", "Atlantis")),
        submission("2023-12", locations=["South"], target="inc case", median=7),
    ]
    folder = workspace(tmp_path / "w", pd.concat(rows), ALONE)
    told = casecast("ingest", "-w", folder).out
    assert "The locations 'Atlantis' do not" in told
    assert "The targets 'inc case' do not" in told

    workspace(folder, rows[1], ALONE)
    assert "do not each name one disease" in casecast("check", "-w", folder, code=1).err
    workspace(folder, rows[1], ALONE, lines='rename = { "inc case" = "dengue" }')
    run_forecast(folder)
    assert partner_s(folder) == [("2023-12", "South", h, 7, True) for h in (1, 2)]


@pytest.mark.parametrize("median", [15_000, 5])
def test_forecasts_in_a_wrong_unit_stay_out_of_the_ensemble(run_forecast, tmp_path, median):
    rows = submission("2023-12", median=median)
    joined, alone = workspace(tmp_path / "a", rows), workspace(tmp_path / "b", rows, ALONE)
    assert "Dengue from partner mostly lie outside" in run_forecast(joined).err
    run_forecast(alone)
    assert ensemble(joined) == ensemble(alone)


def test_a_broken_file_stops_no_bulletin_and_no_other_round_and_shows_in_status(casecast, tmp_path):
    folder = make_workspace(
        tmp_path / "w", cases(), forecast=JOINED, settings=SOURCE.replace("partner.csv", "round*")
    )
    submission("2023-11").query("output_type_id != 0.5").to_csv(folder / "round 1.csv")
    submission("2023-12").to_csv(folder / "round 2.csv")
    for copy in "ab":
        submission("2023-10").to_csv(folder / f"round 0{copy}.csv")
    told = casecast("run", "-w", folder).err
    assert "lacks the levels 0.5." in told
    assert "1 more file(s)" in told
    assert partner_s(folder) == [("2023-12", "North", h, 120, True) for h in (1, 2)]
    assert "The source partner failed" in casecast("status", "-w", folder, code=1).err


def test_an_exported_hub_reads_back_with_the_same_scores(casecast, tmp_path):
    long = "=Severe fever with thrombocytopenia syndrome"
    rows = pd.concat([cases().replace({"North": "=Đắk Lắk", "South": "01"}), cases().assign(disease=long)])
    folder, hub = make_workspace(tmp_path / "w", rows, forecast=ALONE), tmp_path / "hub"
    backtest = "backtest", "--origins", "2023-01:2023-02", "-w", folder
    casecast(*backtest)
    casecast("export", hub, "--format", "hubverse", "-w", folder)

    assert "casecast-ensemble, casecast-random_walk" in casecast("add-source", hub, "-w", folder, code=1).err
    casecast("add-source", hub, "--set", 'model = "casecast-ensemble"', "-w", folder)
    casecast(*backtest)

    ours, read_back = (
        query(folder, "select * exclude (model) from model_scores where model = ? order by all", one)
        for one in ("ensemble", "hub (late)")
    )
    assert len(ours) == 4 * 4
    assert read_back == [pytest.approx(row) for row in ours]
    casecast("export", tmp_path / "again", "--format", "hubverse", "-w", folder)
    assert not list(tmp_path.glob("again/model-output/*hub"))


@pytest.mark.parametrize(
    ("forecast", "source", "said"),
    [
        (ALONE.replace("random_walk", "partner"), SOURCE, "list a model beside them"),
        (ALONE, SOURCE.replace('"partner"', '"ets"'), "is the name of a model"),
        (ALONE, SOURCE + "lag = 1", "no setting `lag`"),
    ],
)
def test_wrong_settings_are_named(casecast, tmp_path, forecast, source, said):
    folder = make_workspace(tmp_path / "w", forecast=forecast, settings=source)
    assert said in casecast("check", "-w", folder, code=2).err


CLEAN = submission("2023-11", "2023-12", median=1234.5)


def read(folder, rows=None, options=None, **settings):
    if rows is not None:
        rows.to_csv(folder / "partner.csv", **{"index": False, **(options or {})})
    source = ForecastSource(**{"name": "partner", "kind": "forecasts", "path": "partner.csv", **settings})
    return read_forecast_files(source, folder).forecasts.sort_values(["origin", "horizon"]).to_dict("records")


def dated(pattern, first_days=False):
    def spelt(dates):
        months = pd.to_datetime(dates).dt.to_period("M")
        return months.dt.to_timestamp(how="start" if first_days else "end").dt.strftime(pattern)

    return CLEAN.assign(**{name: spelt(CLEAN[name]) for name in ("reference_date", "target_end_date")})


@pytest.mark.parametrize(
    ("rows", "options", "settings"),
    [
        (CLEAN, {"sep": ";", "decimal": ","}, {}),
        (CLEAN, {"index": True, "quoting": 1}, {}),  # as R's write.csv
        (CLEAN.rename(columns=str.upper).sample(frac=1, random_state=0), {}, {}),
        (CLEAN.rename(columns={"reference_date": "origin_date"}).drop(columns="target_end_date"), {}, {}),
        (CLEAN.drop(columns=["horizon", "location", "target"]), {}, {"region": "North", "disease": "Dengue"}),
        (CLEAN.rename(columns=lambda name: name.replace("_", " ")), {}, {}),
        (CLEAN.assign(target=CLEAN["target"].mask(CLEAN.index == 3, "DENGUE ")), {}, {}),
        (dated("%Y-%m"), {}, {}),
        (dated("%m/%d/%Y"), {}, {}),
        (dated("%m/%d/%Y", first_days=True), {}, {}),
        (dated("%d/%m/%Y", first_days=True), {}, {}),
        (pd.concat([CLEAN, CLEAN[:1].assign(output_type="mean", output_type_id="NA")]), {}, {}),
        (
            pd.concat([CLEAN, CLEAN[:1].assign(output_type_id=0.001), submission("2023-12", horizons=[0])]),
            {},
            {},
        ),
        (CLEAN.assign(output_type_id=CLEAN["output_type_id"] + 2e-16), {}, {}),
        (
            pd.concat([CLEAN.assign(model_id="a-x"), CLEAN.assign(model_id="b-x", value=1)]),
            {},
            {"model": "a-x"},
        ),
        (
            pd.concat([CLEAN.assign(age="all"), CLEAN.assign(age="0-4", value=1)]),
            {},
            {"where": {"age": "all"}},
        ),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_file_s_result(tmp_path, rows, options, settings):
    clean = read(tmp_path, CLEAN)
    assert [(row["horizon"], row["quantiles"][11]) for row in clean] == [(1, 1234.5), (2, 1234.5)] * 2
    assert read(tmp_path, rows, options, **settings) == clean


def test_a_rounding_error_is_no_crossing(tmp_path):
    (row,) = read(tmp_path, CLEAN[:23].assign(value=7 - 1e-13 * np.arange(23)))
    assert row["quantiles"] == (7,) * 23


def test_a_column_of_models_goes_before_the_file_s_name(tmp_path):
    both = pd.concat([CLEAN.assign(model_id="a-x"), CLEAN.assign(model_id="b-x", value=1)])
    both.to_csv(tmp_path / "2023-12-31-team-all.csv")
    assert read(tmp_path, path="2023*", model="a-x") == read(tmp_path, CLEAN)


def test_parquet_is_read_too(tmp_path):
    CLEAN.to_parquet(tmp_path / "2023-12-31-team-model.parquet")
    assert read(tmp_path, path="*.parquet") == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (
            CLEAN.assign(value=CLEAN["value"].mask(CLEAN.index == 35, 3)),
            "line 37: .* from 2023-11 at horizon 2 has crossed quantiles: 1234.5 at 0.5, but 3 at 0.55",
        ),
        (CLEAN[~CLEAN["output_type_id"].isin([0.01, 0.99])], "lacks the levels 0.01, 0.99"),
        (CLEAN.assign(value=CLEAN["value"].mask(CLEAN.index == 3)), "line 5: `value` is blank"),
        (pd.concat([CLEAN, CLEAN[:1]]), "line 94: .* is given twice"),
        (CLEAN.assign(horizon=CLEAN["horizon"] - 1), "number of months from"),
        (CLEAN.assign(target_end_date="2023-12-09"), "Weekly forecasts and days"),
        (CLEAN.drop(columns="target_end_date").assign(reference_date="2024-01-05"), "days of submission"),
        (CLEAN.assign(output_type="sample"), "no quantile of a month ahead"),
        (CLEAN.drop(columns="location"), "no column `location`"),
        (CLEAN.rename(columns={"output_type_id": "quantile"}), "no column `output_type_id`"),
        (pd.concat([CLEAN.assign(model_id="a-x"), CLEAN.assign(model_id="b-x")]), "models a-x, b-x"),
        (dated("%d/%m/%Y", first_days=True)[23:46].drop(columns="horizon"), "Set `date_order`"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(tmp_path, rows, said):
    with pytest.raises(SourceError, match=said):
        read(tmp_path, rows)
