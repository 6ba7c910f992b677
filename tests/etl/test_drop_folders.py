import os

import pandas as pd
import pytest

from tests.support.files import Loaded, series, table
from tests.support.following import Reloaded


def drop(folder, name, rows, day):
    path = folder / name
    rows.to_csv(path, index=False)
    os.utime(path, (1_700_000_000 + day * 86_400,) * 2)


def searches(values, first="2020-01"):
    return table(series(values, first=first))[["month", "cases"]].rename(columns={"cases": "flu"})


def test_a_newer_file_revises_an_older_one(tmp_path):
    drop(tmp_path, "original.csv", table(series([1, 2, 3])), day=1)
    drop(tmp_path, "correction.csv", table(series([None, 20], "NORTH")), day=2)
    (tmp_path / "~$original.csv").write_text("a spreadsheet's lock")
    (tmp_path / "notes.docx").write_text("not a table")
    assert Loaded(tmp_path, ".").cases == series([1, 20, 3])
    assert Loaded(tmp_path, "[oc]*.csv").cases == series([1, 20, 3])


def test_in_a_copied_folder_the_dates_in_the_names_decide(tmp_path):
    drop(tmp_path, "cases 2021-10.csv", table(series([10])), day=0)
    drop(tmp_path, "cases 2021-9.csv", table(series([9])), day=0.0001)
    assert Loaded(tmp_path, ".").cases == series([10])


def test_first_days_in_one_file_and_last_days_in_another_are_the_same_months(tmp_path):
    drop(tmp_path, "a.csv", table(series([1, 2])).assign(month=["2020-01-01", "2020-02-01"]), day=1)
    drop(tmp_path, "b.csv", table(series([5, 3])).assign(month=["2020-02-29", "2020-03-31"]), day=2)
    assert Loaded(tmp_path, ".").cases == series([1, 5, 3])


def test_what_is_noted_of_each_file_is_said_once(tmp_path):
    for month in range(1, 5):
        drop(
            tmp_path,
            f"{month}.csv",
            table(series([9], first=f"2020-0{month}"), series(["<5"], "South")),
            month,
        )
    assert Loaded(tmp_path, ".").notes.splitlines() == [
        "1.csv, 2.csv and 2 more: suppressed counts, such as '<5', are missing and not zero."
    ]


def test_one_bad_file_stops_the_whole_source(tmp_path):
    drop(tmp_path, "a.csv", table(series([1, 2])), day=1)
    drop(tmp_path, "b.csv", table(series([-1])), day=2)
    assert "b.csv, line 2" in Loaded(tmp_path, ".").error


def test_a_rescaled_search_download_replaces_the_older_one(tmp_path):
    drop(tmp_path, "a.csv", searches([60, 100, 80]), day=1)
    drop(tmp_path, "b.csv", searches([None, 50, 40, 100]), day=2)
    assert Loaded(tmp_path, ".", "search").drivers == series([None, 50, 40, 100], "", "flu")
    drop(tmp_path, "c.csv", searches([100, 70], first="2020-05"), day=3)
    assert Loaded(tmp_path, ".", "search").drivers == series([100, 70], "", "flu", first="2020-05")


def test_search_downloads_on_one_scale_are_joined(tmp_path):
    drop(tmp_path, "a.csv", searches([60, 100, 80]), day=1)
    drop(tmp_path, "b.csv", searches([None, 100, 80, 30]), day=2)
    assert Loaded(tmp_path, ".", "search").drivers == series([60, 100, 80, 30], "", "flu")


def test_weekly_files_of_one_date_each(tmp_path):
    for day, monday in enumerate(pd.date_range("2024-01-01", periods=5, freq="7D")):
        drop(tmp_path, f"{day}.csv", pd.DataFrame({"date": [monday], "cases": 7}), day)
    named = {"region": "North", "disease": "Dengue"}
    assert "`step`" in Loaded(tmp_path, ".", **named).error
    assert Loaded(tmp_path, ".", step="week", **named).cases == series([31], first="2024-01")


@pytest.mark.parametrize("newer", [[40, 2], [40, 2, 3]])
def test_copying_a_folder_or_touching_a_file_changes_nothing(tmp_path, newer):
    workspace = Reloaded(tmp_path, "*.csv")
    drop(tmp_path, "old.csv", table(series([10, 2])), day=1)
    workspace.load()
    drop(tmp_path, "new.csv", table(series(newer)), day=2)
    assert workspace.load().cases == series(newer)
    drop(tmp_path, "old.csv", table(series([10, 2])), day=3)
    assert workspace.load().cases == series(newer)
    (tmp_path / "old.csv").unlink()
    drop(tmp_path, "saved again.csv", table(series([10, 2])).assign(comment="checked"), day=4)
    assert workspace.load().cases == series(newer)


def test_an_earlier_export_that_arrives_late_revises_nothing(tmp_path):
    workspace = Reloaded(tmp_path, "*.csv")
    drop(tmp_path, "a.csv", table(series([40, 2, 3])), day=1)
    workspace.load()
    drop(tmp_path, "b.csv", table(series([10])), day=2)
    assert workspace.load().cases == Loaded(tmp_path, "*.csv").cases == series([40, 2, 3])


def test_a_correction_that_arrives_late_revises_whatever_its_time(tmp_path):
    workspace = Reloaded(tmp_path, "*.csv")
    drop(tmp_path, "full.csv", table(series([1, 2, 3])), day=9)
    workspace.load()
    drop(tmp_path, "correction.csv", table(series([None, 20])), day=1)
    assert workspace.load().cases == series([1, 20, 3])
