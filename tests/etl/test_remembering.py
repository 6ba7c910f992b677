"""What is found out is remembered, and what is open is asked."""

from functools import partial

import pandas as pd
import pytest

from tests.support.files import load, series, table
from tests.support.following import Reloaded, advised, merged, outcomes

NAMED = {"region": "North", "disease": "Dengue"}
COUNTS = [10, 14, 9, 12, 7, 11]
MONTHS = table(series(COUNTS))
WEEKS = pd.DataFrame(
    [(2025, week, 20 + week * 7 % 23) for week in range(1, 53)], columns=["year", "week", "cases"]
)
ONSETS = pd.DataFrame({"case_id": range(91), "onset_date": pd.date_range("2020-01-01", "2020-03-31")})
RAIN = "month;rain;wind\n2020-01;1.250;2.5\n2020-02;3.100;3.5\n"
CITIES = table(series([4, 6], "Conceição"), series([1, 2], "Vale"))

# The kind and settings, a file, and next month's, on which a fresh guess would differ.
CHANGES = {
    "a column `notifications`": ("cases", {}, MONTHS, MONTHS.assign(notifications=25).iloc[:, ::-1]),
    "filled dates of report": (
        "cases",
        NAMED | {"line_list": True},
        ONSETS.assign(report_date=""),
        ONSETS.assign(report_date=ONSETS["onset_date"] + pd.Timedelta(days=9)),
    ),
    "a decimal comma": (
        "weather",
        {},
        RAIN,
        RAIN.replace("2.5", "2.500").replace("3.5", "3.500") + "2020-03;870,5;1\n",
    ),
    "an accented name": (
        "cases",
        {"encoding": "cp1252"},
        CITIES.to_csv(index=False).encode("cp1252"),
        (CITIES.to_csv(index=False) + "Ñuñoa Éçá,Dengue,2020-02,1\n").encode("cp1252"),
    ),
    "a finer column of places": (
        "cases",
        {},
        MONTHS.rename(columns={"region": "province"}),
        MONTHS.assign(province="North", region="N1"),
    ),
    "a column of counts in a wide table": (
        "cases",
        {"region": "North"},
        "month,Dengue,Malaria\n2020-01,4,5\n",
        "month,Dengue,Malaria,notifications\n2020-01,4,5,9\n",
    ),
}


def everything(workspace):
    return workspace.cases | workspace.drivers


@pytest.mark.parametrize("change", CHANGES)
def test_history_stands_when_a_file_changes(tmp_path, change):
    kind, settings, first, second = CHANGES[change]
    workspace = Reloaded(tmp_path, kind=kind)
    history = everything(workspace.load(first, **settings))
    after_first = workspace.store.path.read_bytes()
    assert history.items() <= everything(workspace.load(second, **settings)).items()
    if change in ("a decimal comma", "filled dates of report"):
        return  # which no name shows
    workspace.store.path.write_bytes(after_first)
    assert history.items() <= everything(workspace.forget().load(second, **settings)).items()


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (ONSETS, {"line_list": True}),
        ("month,Arlen,Borva\n2020-01,4,5\n", {"across": "region"}),
        (CITIES.to_csv(index=False).encode("cp1252"), {"encoding": "cp1252"}),
    ],
)
def test_a_source_that_was_loaded_without_a_memory_is_not_asked_about(tmp_path, content, settings):
    names = NAMED if "line_list" in settings else {"disease": "Dengue"}
    workspace = Reloaded(tmp_path)
    history = workspace.load(content, **settings, **names).cases
    assert workspace.forget().load(**names).cases == history


def test_a_week_53_moves_no_earlier_week_unless_the_user_says_so(tmp_path):
    workspace = Reloaded(tmp_path)
    history = workspace.load(WEEKS, **NAMED).cases
    longer = pd.concat([WEEKS, pd.DataFrame([{"year": 2025, "week": 53, "cases": 30}])])
    error = workspace.load(longer, **NAMED).error
    assert "line 54" in error
    line, _ = advised(error)
    assert (
        workspace.load(longer, **NAMED, **line).cases
        == load(tmp_path, longer, weeks="mmwr", **NAMED).cases
        != history
    )


def test_a_setting_that_is_removed_keeps_its_reading(tmp_path):
    workspace = Reloaded(tmp_path)
    history = workspace.load(WEEKS, weeks="mmwr", **NAMED).cases
    assert workspace.load(**NAMED).cases == history


def test_a_written_setting_overrules_what_is_remembered(tmp_path):
    workspace = Reloaded(tmp_path)
    workspace.load(MONTHS.assign(notifications=25))
    assert workspace.load(columns={"cases": "notifications"}).cases == series([25] * 6)


def test_a_file_that_changes_its_form_needs_a_setting(tmp_path):
    workspace = Reloaded(tmp_path)
    history = workspace.load(CITIES).cases
    wide = CITIES.pivot(index=["region", "disease"], columns="month", values="cases").to_csv(sep=";")
    assert "there is no column" in workspace.load(wide).error
    assert workspace.load(across="period").cases == history


def test_another_column_does_not_stand_in_for_one_that_has_gone(tmp_path):
    workspace = Reloaded(tmp_path)
    workspace.load(MONTHS)
    assert "no column 'cases'" in workspace.load(MONTHS.drop(columns="cases").assign(notifications=25)).error


def test_running_totals_that_were_loaded_as_counts_are_asked_about(tmp_path):
    totals = table(series(pd.Series(COUNTS * 3).cumsum()))
    workspace = Reloaded(tmp_path)
    workspace.load(totals[:3])
    differenced, _ = advised(workspace.load(totals).error)
    assert workspace.load(**differenced).cases == series(COUNTS * 3)


LIST = "case_id,date,province,district,disease,{}\n" + "".join(
    f"{n},2020-01-{10 * n + 1:02},{province},North,Dengue,{{}}\n" for n, province in enumerate("AAAB")
)
# A file and its settings, and what each line in the message gives.
OPEN = {
    "day or month first": (
        "date,cases\n" + "".join(f"01/{n:02}/2020,{n % 3}\n" for n in range(1, 13)),
        NAMED,
        [series([1, 2, 0] * 4)],
    ),
    "discarded cases": (
        LIST.replace(",B,", ",A,").format(
            "Clasificación", "Confirmado", "Descartado", "Probable", "Descartado"
        ),
        {"line_list": True},
        [series([2]), series([4])],
    ),
    "deleted cases": (
        LIST.replace(",B,", ",A,").format("Gelöscht", "nein", "ja", "", ""),
        {"line_list": True},
        [series([3]), series([4])],
    ),
    "one district or two": (
        LIST.format("age", 1, 2, 3, 4),
        {"line_list": True},
        [
            series([3], "North (A)") | series([1], "North (B)") | series([3], "A") | series([1], "B"),
            series([3], "A / North") | series([1], "B / North"),
            series([4]),
        ],
    ),
    "counts under an unknown header": (
        "date,sex,jumlah\n2020-01-01,F,12\n2020-01-01,M,3\n2020-01-31,M,40\n",
        NAMED,
        [series([3]), series([55]), series([55])],
    ),
    "counts beside an identifier": (
        "record id,date,count\n1,2020-01-01,4\n2,2020-01-31,2\n",
        NAMED,
        [series([6]), series([2]), series([6])],
    ),
    "counts that take back others": (
        "date,cases\n" + "".join(f"2020-01-{n:02},{-2 if n == 9 else 1}\n" for n in range(1, 32)),
        NAMED,
        [series([28]), series([30])],
    ),
    "dashes": (
        "month,cases\n" + "".join(f"2020-0{n + 1},{cell}\n" for n, cell in enumerate("1--2-1")),
        NAMED,
        [series([1, 0, 0, 2, 0, 1]), series([1, None, None, 2, None, 1])],
    ),
    "a rise that may be a running total": (
        table(series([3, 9, 11, 20, 24, 35, 37, 50, 52])),
        {},
        [series([3, 6, 2, 9, 4, 11, 2, 13, 2]), series([3, 9, 11, 20, 24, 35, 37, 50, 52])],
    ),
    "an early date": (
        "date\n1902-01-05\n2020-01-01\n2020-01-31\n",
        NAMED | {"line_list": True},
        [series([2]), series([1] + [0] * 1415 + [2], first="1902-01")],
    ),
    "parts of one count": (
        "month,ward,cases\n2020-01,A,3\n2020-01,B,4\n",
        NAMED,
        [series([7]), series([3]), series([4])],
    ),
    "days without cases": (
        "date,cases\n2020-01-01,3\n2020-01-03,1\n2020-01-31,4\n2020-01-20,1\n",
        NAMED,
        [series([9])],
    ),
    "totals that restart": (
        table(series([10, 30, 5, 9])),
        {"cumulative": True, "restarts": "never"},
        [series([10, 20, 0, 4]), series([10, 20, 5, 4])],
    ),
}


@pytest.mark.parametrize("case", OPEN)
def test_each_advised_line_gives_the_reading_that_it_promises(tmp_path, case):
    content, settings, results = OPEN[case]
    lines = advised(load(tmp_path, content, **settings).error)
    for line, expected in zip(lines, results, strict=True):
        assert next(outcomes(partial(load, tmp_path, content), merged(settings, line))).cases == expected


def test_a_second_district_of_one_name_is_never_added_to_the_first(tmp_path):
    workspace = Reloaded(tmp_path)
    one_place = LIST.replace(",B,", ",A,").format("age", 1, 2, 3, 4)
    assert workspace.load(one_place, line_list=True).cases == series([4])
    assert "more than one 'province'" in workspace.load(LIST.format("age", 1, 2, 3, 4), line_list=True).error
    assert "more than one 'province'" in workspace.forget().load().error


def test_one_file_of_a_folder_settles_the_order_of_dates_for_all(tmp_path):
    (tmp_path / "a.csv").write_text("date\n01/02/2020\n01/05/2020\n")
    (tmp_path / "b.csv").write_text("date\n02/03/2020\n02/25/2020\n")
    assert Reloaded(tmp_path, "*.csv").load(line_list=True, **NAMED).cases == series([2, 2])
