"""Settings interpret the archive and never change it, and each count has one account."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest

from tests.support.bulletins import headline_cases, newest_csv, page_one
from tests.support.workspaces import case_table, look_first, make_workspace, query, seasonal_counts

QUICK = '[forecast]\nmodels = ["seasonal_naive"]\nhorizon = 2\nworkers = 1\n[bulletin]\npanels = 0\n'
DISTRICTS = "Ashby", "Bexley", "Corby"
BY_REGION = "select region, sum(cases) from cases where not is_total group by all"
COUNTS = "select * exclude (known_at) from cases order by all"


def base(last="2023-12", disease="Dengue"):
    rows = pd.concat(
        case_table(seasonal_counts(60, level=200, seed=seed), region=name, disease=disease)
        for seed, name in enumerate(DISTRICTS)
    )
    return rows[rows["month"] <= last].reset_index(drop=True)


def by_region(rows):
    return rows.groupby("region")["cases"].sum().to_dict()


@pytest.fixture
def run(casecast, tmp_path):
    """`source` has further lines for the source of the cases."""

    def call(cases, *options, settings="", source="", command="run", code=0):
        folder = make_workspace(tmp_path / "one", cases, forecast=f"{source}\n{QUICK}", settings=settings)
        call.said = casecast(command, "-w", look_first(casecast, folder, options), *options, code=code).text
        if command == "ingest":
            casecast("publish", "-w", folder)
        return folder

    return call


@pytest.mark.parametrize(
    "line",
    [
        {"settings": '[rename.diseases]\n"Break-bone fever" = "Dengue"'},
        {"source": 'missing = ["n.d."]'},
        {"source": 'dropped_rows = "keep"\nignore = ["Rabies"]'},
    ],
    ids=["rename", "missing", "keep"],
)
def test_an_unrelated_line_withdraws_nothing_that_the_export_lacks(run, line):
    run(base("2023-11"))
    folder = run(base().query("region != 'Corby'"), "--accept", **line)
    assert dict(query(folder, BY_REGION)) == by_region(base().query("region != 'Corby' or month < '2023-12'"))
    assert "Late, and so not counted this month: Corby" in page_one(folder)


def test_a_line_that_leaves_a_region_out_can_be_taken_back(run):
    before = query(run(base(), command="ingest"), COUNTS)
    assert "Corby" not in dict(query(run(base(), source='ignore = ["Corby"]', command="ingest"), BY_REGION))
    assert query(run(base(), command="ingest"), COUNTS) == before


def test_history_and_track_record_follow_a_new_name_out_of_a_moving_window(run):
    run(base("2023-10"))
    run(base("2023-11").query("month >= '2019-02'"))
    window = base().query("month >= '2019-03'")
    folder = run(window, settings='[rename.regions]\nCorby = "New Corby"')
    assert dict(query(folder, BY_REGION)) == by_region(base().replace("Corby", "New Corby"))
    scored = "select region, count(*) from forecast_errors where issued and model = 'ensemble' group by all"
    assert dict(query(folder, scored)) == {"Ashby": 3, "Bexley": 3, "New Corby": 3}


def test_a_track_record_follows_a_renaming_that_is_declared_after_the_new_name_was_loaded(run):
    run(base("2023-11"))
    rows = base()
    rows.loc[(rows["region"] == "Corby") & (rows["month"] == "2023-12"), "region"] = "New Corby"
    run(rows, code=1)
    folder = run(rows, settings='[rename.regions]\nCorby = "New Corby"')
    scored = "select distinct region from forecast_errors where issued order by all"
    assert query(folder, scored) == [("Ashby",), ("Bexley",), ("New Corby",)]


@pytest.mark.parametrize(
    "settings",
    [
        '[rename.regions]\nCorby = "Ashby"',
        '[retired.regions]\nCorby = "2021-01"',
        '[[totals]]\nregion = "Province"\nsum_of = "all"',
        '[regions]\nAshby.parent = "North"\nBexley.parent = "North"\nCorby.parent = "South"',
    ],
    ids=["merge", "retirement", "total", "parents"],
)
def test_a_setting_can_be_taken_back_after_the_months_have_left_the_export(run, settings):
    before = query(run(base(), command="ingest"), COUNTS)
    window = base().query("month >= '2023-01'")
    keep = 'dropped_rows = "keep"'
    assert query(run(window, settings=settings, source=keep, command="ingest"), COUNTS) != before
    assert query(run(window, source=keep, command="ingest"), COUNTS) == before


def test_a_total_keeps_its_history_when_a_district_is_born(run):
    total = '[[totals]]\nregion = "Province"\nsum_of = "all"'
    run(base("2023-11"), settings=total)
    rows = pd.concat([base(), case_table([40], region="Denby")])
    folder = run(rows, settings=total)
    assert "withdrawn" not in run.said
    in_sql = (
        "select strftime(month, '%Y-%m'), cases from cases where region = 'Province' and status = 'reported'"
    )
    assert dict(query(folder, in_sql)) == rows.groupby("month")["cases"].sum().to_dict()


def line_list(until, regions=DISTRICTS, delay=20):
    """With both dates, as it stood ten days after a month."""
    random, end = np.random.default_rng(0), pd.Period(until).end_time
    days = pd.date_range("2022-01-01", "2023-12-31")
    parts = []
    for region in regions:
        onset = days.repeat(random.poisson(6, len(days)))
        report = onset + pd.to_timedelta(random.exponential(delay, len(onset)).astype(int), "D")
        parts.append(pd.DataFrame({"region": region, "onset_date": onset, "report_date": report}))
    rows = pd.concat(parts, ignore_index=True).assign(disease="Dengue")
    return rows[(rows["onset_date"] <= end) & (rows["report_date"] <= end + pd.Timedelta(days=10))]


BOTH_DATES = 'line_list = true\ncolumns.date = "onset_date"\ncolumns.reported = "report_date"'


def test_a_month_whose_reports_are_still_coming_is_not_scored(run):
    run(line_list("2023-11"), source=BOTH_DATES)
    folder = run(line_list("2023-12"), source=BOTH_DATES)
    assert query(folder, "select distinct settled from cases where month = '2023-12-01'") == [(False,)]
    assert query(folder, "select distinct settled from cases where month < '2023-06-01'") == [(True,)]
    scored = "select distinct settled from forecast_errors join cases using (region, disease, month)"
    assert query(folder, scored) == [(True,)]
    assert query(folder, "from forecast_errors where issued") == []


def test_a_copy_under_an_old_name_counts_once_in_the_nowcast_too(run, tmp_path):
    rows, nowcasts = line_list("2023-12"), "select region, month, reported, median from nowcasts order by all"
    clean = query(run(rows, source=BOTH_DATES), nowcasts)
    shutil.rmtree(tmp_path / "one")
    copy = rows.query("region == 'Corby' and onset_date < '2023-12-20'").assign(region="Old Corby")
    folder = run(
        pd.concat([rows, copy]), source=BOTH_DATES, settings='[rename.regions]\n"Old Corby" = "Corby"'
    )
    assert len(clean) >= len(DISTRICTS)
    assert query(folder, nowcasts) == clean
    assert query(folder, "from signals where status = 'new'") == []


def test_a_late_count_has_one_estimate_which_knows_its_season(run):
    winter = np.tile([200, 90, 40, 20, 10, 10, 10, 10, 15, 25, 50, 310], 5)
    rows = pd.concat(
        case_table(np.random.default_rng(seed).poisson(winter), region=name)
        for seed, name in enumerate(DISTRICTS)
    )
    folder = run(rows.query("region != 'Corby' or month < '2023-12'"), "--accept")
    of_corby = "where region = 'Corby' and month = '2023-12-01'"
    ((nowcast,),) = query(folder, f"select median from nowcasts {of_corby}")
    ((of_paths,),) = query(folder, f"select median(cases) from forecast_paths {of_corby}")
    assert nowcast == pytest.approx(of_paths, abs=1)
    assert nowcast == pytest.approx(310, rel=0.12)


@pytest.fixture
def drop_folder(casecast, tmp_path):
    """Its second file has corrected 830 to 83."""
    (drop := tmp_path / "drop").mkdir()
    source = '[[sources]]\nname = "cases"\nkind = "cases"\npath = "drop"\n'
    (tmp_path / "casecast.toml").write_text(source + QUICK)
    for name, count in ("z-export.csv", 830), ("a-correction.csv", 83):
        rows = base()
        rows.loc[50, "cases"] = count
        rows.to_csv(drop / name, index=False)
        casecast("run", "-w", tmp_path, *["--correct"] * (count == 83))
    return drop


CORRECTED = "select cases from cases where region = 'Ashby' and month = '2023-03-01'"


def test_an_edit_to_an_older_file_does_not_undo_a_newer_ones_correction(casecast, drop_folder, tmp_path):
    rows = pd.read_csv(drop_folder / "z-export.csv")
    rows.loc[10, "cases"] += 1
    rows.to_csv(drop_folder / "z-export.csv", index=False)
    casecast("run", "-w", tmp_path)
    assert query(tmp_path, CORRECTED) == [(83,)]


def test_the_order_of_a_drop_folder_outlives_the_store(casecast, drop_folder, tmp_path):
    shutil.rmtree(tmp_path / "store")
    for second, name in enumerate(["a-correction.csv", "z-export.csv"]):  # as a copy leaves them
        os.utime(drop_folder / name, (2e9 + second, 2e9 + second))
    casecast("recover", "-w", tmp_path)
    casecast("run", "-w", tmp_path)
    assert query(tmp_path, CORRECTED) == [(83,)]


def test_recovery_says_what_the_analysts_copy_did_not_have(run, casecast):
    folder = run(line_list("2023-12"), source=BOTH_DATES)
    before = query(folder, COUNTS)
    shutil.rmtree(folder / "store")
    assert "has monthly counts only" in casecast("recover", "-w", folder).text
    assert query(run(line_list("2023-12"), source=BOTH_DATES), COUNTS) == before


def test_a_store_recovered_from_an_older_backup_issues_the_next_month(run, casecast, tmp_path):
    folder = run(line_list("2023-07"), source=BOTH_DATES)
    shutil.copytree(folder / "store", tmp_path / "backup")
    run(line_list("2023-11"), source=BOTH_DATES)
    shutil.rmtree(folder / "store")
    shutil.copytree(tmp_path / "backup", folder / "store")
    casecast("recover", "-w", folder)
    run(rows := line_list("2023-12"), source=BOTH_DATES)
    assert headline_cases(folder) == (rows["onset_date"] >= "2023-12-01").sum()


def test_a_new_totals_past_is_no_late_report_after_a_recovery(run, casecast):
    rows = base()
    rows.loc[rows["month"] == "2023-05", "cases"] *= 4
    total = '[[totals]]\nregion = "Province"\nsum_of = "all"\n'
    run(rows.query("month < '2023-12'"), settings=total)
    total += '[[totals]]\nregion = "Vale"\nsum_of = ["Ashby", "Bexley"]'
    folder = run(rows, settings=total)
    shutil.rmtree(folder / "store")
    casecast("recover", "-w", folder)
    assert query(run(rows, settings=total), "from late_reports") == []


def test_check_does_not_take_one_hepatitis_for_another(run):
    ended, begun = base("2021-12", "Hepatitis A"), base(disease="Hepatitis E").query("month > '2021-12'")
    run(pd.concat([ended, begun]), command="check")
    assert "[rename" not in run.said
    run(pd.concat([ended, begun.assign(disease="Acute hepatitis A")]), command="check")
    assert "[rename.diseases]" in run.said


@pytest.mark.parametrize("name", ["dengue", "Dengue"])
def test_a_name_without_its_code_is_found_by_every_setting(run, name):
    rows = pd.concat([base(disease="Dengue (A90)"), base(disease="Malaria (B54)")[::-1].assign(cases=77)])
    settings = f"""
        [signals]
        also_watch = ["{name}"]
        thresholds = {{ {name} = 123 }}
        [[audiences]]
        name = "Vectors"
        diseases = ["{name}"]
    """
    folder = run(rows, settings=settings)
    assert query(folder, "select distinct disease from thresholds where threshold = 123") == [
        ("Dengue (A90)",)
    ]
    assert query(folder, "select distinct disease from signals where method = 'watch_list'") == [
        ("Dengue (A90)",)
    ]
    assert set(newest_csv(folder)["disease"]) == {"Dengue (A90)"}
    assert headline_cases(folder) == base().query("month == '2023-12'")["cases"].sum()
    run(rows, settings=f'[rename.diseases]\n{name} = "Dengue fever"', command="ingest")
    assert query(folder, "select distinct disease from cases order by all") == [
        ("Dengue fever",),
        ("Malaria (B54)",),
    ]
