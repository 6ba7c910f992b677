"""Each load holds its reading against the file. What has been accepted does not stop it again."""

import numpy as np
import pandas as pd
import pytest

from tests.support.files import answered, load, series, table
from tests.support.following import Reloaded, advised

NAMED = {"region": "North", "disease": "Dengue"}
LIST = NAMED | {"line_list": True}


def listed(first, last, twice=()):
    days = pd.date_range(first, last)
    rows = pd.DataFrame({"case_id": days.strftime("C%j"), "date": days})
    return pd.concat([rows, rows[days.strftime("%Y-%m").isin(twice)]])


def test_repeated_ids_stop_the_load_with_the_numbers(tmp_path):
    rows = listed("2020-01-01", "2020-02-29", ["2020-02"])
    error = load(tmp_path, rows, **LIST).error
    assert "2020-02: 58 as read, but 29 with each id once" in error
    once, every, these = (load(tmp_path, rows, **LIST | lines).cases for lines in advised(error))
    assert (once, every, these) == (series([31, 29]), series([31, 58]), series([31, 58]))


@pytest.mark.parametrize(("choice", "march"), [(0, 16), (1, 31)])
def test_a_new_value_in_a_column_of_exclusions_is_asked_about_once(tmp_path, choice, march):
    rows = listed("2020-01-01", "2020-04-30")
    other = np.where(rows["date"] < "2020-03-01", "Discarded", "Not a case")
    rows["status"] = np.where(rows["date"].dt.day % 2, "Confirmed", other)
    workspace, settings = Reloaded(tmp_path), LIST | {"exclude": {"status": ["Discarded"]}}
    assert workspace.load(rows[:61], **settings).cases == series([16, 15])
    error = workspace.load(rows[:91], **settings).error
    assert "'Not a case'. Dengue in North, 2020-03: 31 as read, but 16 without such rows" in error
    settings |= advised(error)[choice]
    assert workspace.load(**settings).cases == series([16, 15, march])
    assert workspace.load(rows, **settings).error is None


def test_one_repeated_id_is_only_noted(tmp_path):
    rows = listed("2020-01-01", "2020-02-29")
    assert "32 as read, but 31" in load(tmp_path, pd.concat([rows, rows[:1]]), **LIST).notes


def test_an_accepted_disagreement_does_not_stop_a_later_load_and_a_new_one_does(tmp_path):
    workspace = Reloaded(tmp_path)
    accepted = advised(workspace.load(listed("2020-01-01", "2020-02-29", ["2020-02"]), **LIST).error)[-1]
    workspace.load(**LIST, **accepted)
    longer = listed("2020-01-01", "2020-03-31", ["2020-02"])[::-1]
    assert workspace.load(longer, **LIST).cases == series([31, 58, 31])
    error = workspace.load(
        listed("2020-01-01", "2020-04-30", ["2020-02", "2020-04"]), **LIST, **accepted
    ).error
    assert "2020-04: 60 as read" in error


def test_what_a_release_has_loaded_is_accepted_and_no_later_month(tmp_path):
    workspace = Reloaded(tmp_path)
    workspace.load(listed("2020-01-01", "2020-02-29", ["2020-02"]), **LIST, columns={"id": ""})
    workspace.forget()
    assert (
        "2020-03: 62"
        in workspace.load(listed("2020-01-01", "2020-03-31", ["2020-02", "2020-03"]), **LIST).error
    )
    for last, told in ("2020-03-31", True), ("2020-04-30", False):
        assert workspace.load(listed("2020-01-01", last, ["2020-02"]), **LIST).error is None
        assert ("It stays as it was loaded before" in workspace.notes) == told


def test_counts_that_a_release_loaded_as_plain_ones_stay_so_with_a_note(tmp_path):
    workspace, rising = Reloaded(tmp_path), series([n * n for n in range(1, 13)])
    workspace.load(table(rising), cumulative=False).forget()
    assert workspace.load().cases == rising
    assert "set `cumulative = true`" in workspace.notes


def test_the_same_file_is_no_older_export_when_it_is_read_otherwise(tmp_path):
    workspace, counts = Reloaded(tmp_path), [40, 22, 35, 19, 51, 30]
    workspace.load(table(series(counts)))
    assert workspace.load(exclude={"month": ["2020-06"]}).cases == series(counts[:5])
    assert "an older export" in workspace.load(table(series(counts[:4]))).error


def test_a_few_copied_rows_count_once_and_many_are_asked_about(tmp_path):
    rows = pd.DataFrame({"date": pd.date_range("2020-01-01", "2020-01-31"), "cases": np.arange(31) % 2})
    assert load(tmp_path, pd.concat([rows, rows[:1]]), **NAMED).cases == series([15])
    assert answered(tmp_path, pd.concat([rows, rows]), "accepted", **NAMED).cases == series([15])
    assert answered(tmp_path, pd.concat([rows, rows]), "repeats", **NAMED).cases == series([30])


def test_week_numbers_are_held_against_the_dates_beside_them(tmp_path):
    starts = pd.date_range("2022-12-31", periods=20, freq="7D")
    rows = pd.DataFrame(
        {"year": 2023, "week": range(1, 21), "start date": starts, "cases": np.tile([700, 70], 10)}
    )
    error = load(tmp_path, rows, columns={"year": "year", "date": "week"}, **NAMED).error
    assert "column 'start date' says '2022-12-31'" in error
    by_dates = load(tmp_path, rows, **NAMED, **advised(error)[0], week_dates="start")
    assert by_dates.cases["North", "Dengue", "2023-01"] == 600 + 70 + 700 + 70 + 400


def test_a_date_that_its_own_week_number_contradicts_stops_the_load(tmp_path):
    starts = pd.date_range("2023-01-02", periods=20, freq="7D").to_series()
    starts.iloc[8] += pd.Timedelta(weeks=26)
    rows = pd.DataFrame({"year": 2023, "week": range(1, 21), "date": starts, "cases": np.tile([700, 70], 10)})
    assert "line 10" in load(tmp_path, rows, **NAMED).error


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%Y-%m-%d"])
def test_days_and_months_that_a_spreadsheet_swapped(tmp_path, spelling):
    days = pd.date_range("2020-01-01", "2020-03-31")
    cells = np.where(days.day <= 12, days.strftime("%Y-%d-%m"), days.strftime(spelling))
    assert answered(tmp_path, pd.DataFrame({"date": cells}), "swapped", **LIST).cases == series([31, 29, 31])


def test_a_row_with_another_separator_is_not_dropped(tmp_path):
    text = listed("2020-01-01", "2020-01-30").to_csv(index=False) + "C031;2020-01-31\n"
    assert "line 32: this looks like a row" in load(tmp_path, text, **LIST).error


@pytest.mark.parametrize("named", [True, False])
def test_subtotals_are_not_added_to_their_parts(tmp_path, named):
    counts = np.random.default_rng(0).poisson(0.4 if named else 20, (40, 8))[: 6 if named else 40]
    parts = [series(row, f"P{n}") for n, row in enumerate(counts)]
    zones = [series(half.sum(axis=0), f"Zone {n}") for n, half in enumerate(np.split(counts, 2))]
    rows = table(*parts, *zones, *[series(counts.sum(axis=0), "Total")] * named)
    judged = answered(tmp_path, rows, 'ignore = ["Zone 0", "Zone 1"]').judged
    assert judged["cases"][~judged["region_total"]].sum() == counts.sum()


@pytest.mark.parametrize(
    "text",
    [
        "year,Jan,Feb,Mar,Abrl,Total\n2020,10,20,30,40,100\n",
        "month,cases\n2020-01,10\n2020-02,50\nTotal,100\n",
    ],
)
def test_periods_that_do_not_add_up_to_the_files_total(tmp_path, text):
    assert "60 as read, but 100" in load(tmp_path, text, **NAMED).error


def test_two_totals_of_nearly_everything_and_zones_of_one_place_are_all_left_out(tmp_path):
    counts = np.random.default_rng(0).poisson(400, (13, 12))
    places = {f"Place {name}": own for name, own in zip("ABCDEFGHIJKL", counts, strict=False)}
    zones = {f"Z{n}": counts[rows].sum(axis=0) for n, rows in enumerate(np.split(range(12), [1, 5, 9]))}
    wholes = {"Nation": counts[:12].sum(axis=0), "Union": counts[:12].sum(axis=0) + 3}
    rows = table(*(series(own, name) for name, own in (places | zones | wholes).items()))
    assert sum(answered(tmp_path, rows, "ignore").cases.values()) == counts[:12].sum()
