"""SQL, the models, the signals and the bulletin give one account of totals, zeros, names and loads."""

import re
import shutil
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from casecast.stages.monthly import run_month
from casecast.workspace import Workspace
from forecasting.data.panel import cut
from forecasting.engine import identity
from tests.support.bulletins import headline_cases, newest_csv, page_one
from tests.support.clock import clock_off_by
from tests.support.workspaces import look_first, make_workspace, query, query_frame

DISTRICTS = {"Upper Vale": 230, "Lower Vale": 212, "Coast": 230}  # in the last month: 672 in all
QUICK = '[forecast]\nmodels = ["seasonal_naive"]\nhorizon = 2\nworkers = 1\n'
POOLED = QUICK.replace("seasonal_naive", "neural_pooled") + "[models.neural_pooled]\ntraining_steps = 3\n"
NO_PANELS = "[bulletin]\npanels = 0\n"
MERGE = '[rename.regions]\nCoast = "Lower Vale"\n'
FORECASTS = "select region, disease, model, origin, horizon, median, upper95 from forecasts order by all"
SIGNALS = "select region, disease, method, observed, upper, status from signals where month = ? order by all"


def districts(months=48, last="2023-10"):
    index = pd.period_range(end=last, periods=months, freq="M", name="month").astype(str)
    counts = np.random.default_rng(0).integers(200, 260, (months, 3))
    counts[-1] = list(DISTRICTS.values())
    return pd.DataFrame(counts, index, list(DISTRICTS))


def long(wide, role="region", **other):
    rows = wide.rename_axis(columns=role).stack().dropna().astype(int).reset_index(name="cases")
    return rows.assign(**other or {"disease": "Dengue"})


def total(name, parts='"all"', role="region"):
    return f'[[totals]]\n{role} = "{name}"\nsum_of = {parts}\n'


SEPTEMBER = long(districts()).query("month < '2023-10'")


@pytest.fixture
def run(casecast, tmp_path):
    def call(cases, *options, settings="", forecast=QUICK, name="one", command="run", bulletin=NO_PANELS):
        folder = make_workspace(tmp_path / name, cases, forecast=forecast, settings=settings + bulletin)
        call.said = casecast(command, "-w", look_first(casecast, folder, options), *options).text
        return folder

    return call


@pytest.fixture(scope="module")
def september_once(tmp_path_factory):
    folder = make_workspace(tmp_path_factory.mktemp("one"), SEPTEMBER, forecast=QUICK, settings=NO_PANELS)
    run_month(Workspace.open(folder))
    return folder


@pytest.fixture
def after_september(september_once, tmp_path):
    """The workspace in which `run` works has issued the month before."""
    shutil.copytree(september_once, tmp_path / "one")


def assert_all_say(folder, cases):
    in_sql = "select sum(cases) from cases where not is_total and month = '2023-10-01'"
    assert query(folder, in_sql) == [(cases,)]
    assert headline_cases(folder) == cases
    assert newest_csv(folder).query("summed")["cases"].sum() == cases


def test_a_totals_parts_may_be_spelt_in_another_case(run):
    folder = run(long(districts()), settings=total("Vale", '["UPPER VALE", "lower vale"]'))
    assert_all_say(folder, 672)
    assert query(folder, "from totals") == [("region", "Vale", ["Lower Vale", "Upper Vale"], "declared")]


def test_an_undeclared_total_is_found_shown_and_can_be_overruled(run, casecast):
    wide = districts().assign(Province=lambda wide: wide.sum(axis=1))
    wide.iloc[[30, 40], -1] -= 2  # a slip or two do not hide it
    folder = run(long(wide))
    assert_all_say(folder, 672)
    advice = casecast("check", "-w", folder).text
    assert "Province is the sum of Coast, Lower Vale, Upper Vale" in advice
    assert 'region = "Province" and is_total = false' in advice
    run(long(wide), "--correct", settings='[[totals]]\nregion = "Province"\nis_total = false\n')
    assert_all_say(folder, 1344)


def test_without_the_search_only_declared_totals_count(run, casecast):
    cases = long(districts().assign(Province=lambda wide: wide.sum(axis=1)))
    no_search = NO_PANELS + "find_totals = false\n"
    assert_all_say(folder := run(cases, bulletin=no_search), 1344)
    make_workspace(folder, cases, settings=total("Country") + no_search)
    assert "would count cases twice" in casecast("ingest", "-w", folder, code=1).text


def test_a_total_in_a_source_of_its_own_is_counted_once(run, tmp_path):
    long(districts().sum(axis=1).to_frame("Total") + 9).to_csv(tmp_path / "total.csv", index=False)
    source = '[[sources]]\nname = "national"\nkind = "cases"\npath = "../total.csv"\n'
    assert_all_say(run(long(districts()), settings=source), 672)


def test_a_total_is_no_further_disease_in_a_disruption(run):
    wide = districts().set_axis(["Dengue", "Malaria", "Mumps"], axis=1)
    wide.iloc[-1, :2] //= 2
    cases, settings = long(wide, "disease", region="Coast"), total("Everything", role="disease")
    folder = run(cases, "--accept", settings=settings)
    assert query(folder, "from signals where method = 'disruption' and status = 'new'") == []
    assert "disrupted" not in page_one(folder)


def test_declaring_totals_changes_no_forecast_of_their_parts_until_they_are_made_to_agree(run):
    cases = pd.concat(
        [long(districts()), long(districts()[::-1].set_axis(districts().index), disease="Zika")]
    )
    own = """
        select region, disease, model, origin, horizon,
            coalesce(own_forecast[23 * horizon - 22 : 23 * horizon], quantiles)
        from forecast_versions left join history.path_recipes using (fit_id) order by all
    """
    parts = own.replace("order", "where region <> 'Province' and disease <> 'Both' order")
    totals = total("Province") + total("Both", role="disease")
    plain, declared = (
        run(cases, "--origins", "2023-10", command="backtest", forecast=POOLED, settings=settings, name=name)
        for name, settings in {"plain": "", "declared": totals}.items()
    )
    with_totals, without = query(declared, parts), query(plain, own)
    assert [row[:-1] for row in with_totals] == [row[:-1] for row in without]
    assert len(query(declared, own)) > len(without)
    # Sums in another order may round a count the other way.
    np.testing.assert_allclose([row[-1] for row in with_totals], [row[-1] for row in without], atol=1)


def test_a_total_has_no_say_in_which_month_is_issued(run, casecast):
    cases = long(districts().drop(columns="Coast")).query("month < '2023-10' or region == 'Upper Vale'")
    folder = run(cases, settings=total("Vale"), command="ingest")
    assert casecast("month", "-w", folder).out == "2023-10\n"


def test_an_outbreak_in_one_district_of_a_province_is_one_message(run):
    wide = districts()
    wide.iloc[-1, 2] = 2000
    folder = run(long(wide), settings=total("Province"))
    assert query(folder, "select count(distinct region) from signals where status = 'new'") == [(2,)]
    messages = page_one(folder)
    assert re.findall(r"Dengue is \w+ in (\w+)", messages) == ["Coast"]


def test_a_merge_and_a_correction_give_what_a_fresh_workspace_does(run, after_september):
    cases = long(districts())
    folder = run(cases)
    run(cases, settings=MERGE)
    standing = "select count(distinct region) from forecasts where issued and origin = '2023-10-01'"
    assert query(folder, standing) == [(3,)]
    assert query(folder, "from forecast_errors where issued and region <> 'Upper Vale'") == []

    run(cases, "--correct", settings=MERGE)
    fresh = run(cases, settings=MERGE, name="fresh")
    # September's forecast for the district that was not merged stays as it was issued.
    of_both = FORECASTS.replace("order", "where region <> 'Upper Vale' or origin = '2023-10-01' order")
    assert query(folder, of_both) == query(fresh, of_both)
    of_both = SIGNALS.replace("order", "and (region <> 'Upper Vale' or method <> 'above_forecast') order")
    assert query(folder, of_both, "2023-10-01") == query(fresh, of_both, "2023-10-01")
    assert query(folder, "from signals where status = 'new' and month = '2023-10-01'") == []
    assert_all_say(folder, 672)
    kept = "select distinct region from forecast_versions where issued and outdated order by region"
    assert query(folder, kept) == [("Coast",), ("Lower Vale",)]


def test_a_new_spelling_is_the_same_series(run, after_september):
    cases = long(districts())
    cases.loc[(cases["month"] == "2023-10") & (cases["region"] == "Coast"), "region"] = "The Coast"
    folder = run(cases, settings='[rename.regions]\n"The Coast" = "Coast"\n')
    assert query(folder, "select count(distinct region) from forecast_errors where issued") == [(3,)]


def test_a_change_to_a_models_code_refits_it_at_every_origin(run, monkeypatch):
    forecast = QUICK + 'compare = ["random_walk"]\n'
    folder = run(long(districts()), forecast=forecast)
    before, real = (
        query(folder, "select count(*) from model_fits where model = 'random_walk'"),
        identity.source_code,
    )
    monkeypatch.setattr(identity, "source_code", lambda module: real(module) + "#" * ("naive" in module))
    run(long(districts()), "--correct", forecast=forecast)
    assert "version 2" in run.said
    revisions = "select model, count(distinct revision) from model_fits group by model, origin, region"
    assert set(query(folder, revisions)) == {("seasonal_naive", 2), ("ensemble", 2), ("random_walk", 1)}
    assert query(folder, "select count(*) from model_fits where model = 'random_walk'") == before


@pytest.mark.slow
def test_a_new_region_with_a_history_refits_the_pooled_models(run):
    cases = long(districts())
    folder = run(cases.query("region != 'Coast' and month < '2023-10'"), forecast=POOLED)
    run(cases, forecast=POOLED)
    fresh = run(cases, forecast=POOLED, name="fresh")
    unissued = FORECASTS.replace(
        "order", "where origin between '2022-10-01' and '2023-08-01' or origin = '2023-10-01' order"
    )
    assert query(folder, unissued) == query(fresh, unissued)


def test_a_zero_that_is_not_believed_has_one_status_for_all(run, casecast):
    wide = districts()
    wide.iloc[[-1, -8], 2] = 0  # the earlier zero does not make this one usual
    folder = run(long(wide), forecast=QUICK.replace("seasonal_naive", "random_walk"), bulletin="")
    now = "region = 'Coast' and month = '2023-10-01'"
    assert query(folder, f"select cases, status from cases where {now}") == [(0, "not_reported")]
    assert query(folder, f"from forecast_errors where {now}") == []
    assert query(folder, f"select distinct status from signals where {now}") == [("not_assessed",)]
    (median,) = query_frame(folder, "from forecasts where issued").query(
        "region == 'Coast' and model == 'ensemble' and horizon == 1"
    )["median"]
    assert median == wide.iloc[-2, 2]
    assert_all_say(folder, 442)
    assert "Coast: zero after high counts" in page_one(folder)
    assert newest_csv(folder).query("region == 'Coast'")["status"].iloc[0] == "not_reported"
    assert "Not reported: Dengue in Coast" in casecast("status", "-w", folder).text


def test_a_population_is_unknown_to_the_models_until_its_lag_has_passed(run, tmp_path):
    people = pd.DataFrame({"region": "Coast", "year": [2021, 2022, 2023], "population": [1e5, 2e5, 9e7]})
    people.to_csv(tmp_path / "people.csv", index=False)
    source = '[[sources]]\nname = "people"\nkind = "population"\npath = "../people.csv"\nlag = 12\n'

    def of_the_coast(settings):
        folder = run(long(districts()), command="ingest", settings=settings)
        snapshot = Workspace.open(folder).snapshot(pd.Period("2023-10", "M"))
        return cut(snapshot.panel, pd.Period("2023-03", "M")).population[0], snapshot.population[0]

    for_models, for_rates = of_the_coast(source)
    assert (for_models[-1], np.nanmax(for_models), for_rates[-1]) == (2e5, 2e5, 9e7)
    assert np.isnan(np.concatenate(of_the_coast(""))).all()


def test_a_wrong_clock_changes_nothing(run, casecast):
    with clock_off_by(timedelta(days=365)):
        folder = run(SEPTEMBER)
    revised = SEPTEMBER.copy()
    revised.loc[revised.index[-1], "cases"] += 40
    with clock_off_by(timedelta(days=-365)):
        run(revised)
    assert "The data for 2023-09 changed" in run.said
    run(long(districts()))
    assert_all_say(folder, 672)
    assert "All is well" in casecast("status", "-w", folder).text
    assert query(folder, "from cases_as_of(now()) order by all") == query(folder, "from cases order by all")
