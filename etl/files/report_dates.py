"""Rows with a date of report beside that of the event. Each adds to its period's count, or lowers it."""

from dataclasses import replace
from datetime import date

import pandas as pd

from etl.files.dating import Dated, date_rows
from etl.files.line_lists import RECENT, cut_off
from etl.files.table import CORRECT_IT, Table
from etl.months import PERIOD_KEY, first_of_month, last_day
from etl.vocabulary import mentions
from forecasting.data.reports import MEASURES


def dated_by_report(table: Table, header: str) -> Dated:
    """A report's date stands for a week or a month only if its header says so."""
    source = table.source
    step = source.step if source.step and mentions(header, source.step) else None
    lines = {"columns.date": header, "columns.year": "", "columns.day": "", "columns.reported": ""}
    lines |= {"columns.end": ""}
    own = source.having(lines).model_copy(update={"step": step, "since": None})
    return date_rows(replace(table, source=own))


def report_days(dated: Dated, today: date) -> pd.Series:
    """For each row, the day by which it was known."""
    table = dated.table
    header = table.named(str(table.source.columns.reported), "columns.reported")
    reports = dated_by_report(table, header)
    blank = pd.Series(table.profile[header].blank, table.cells.index)
    if (wrong := ~blank & ~reports.step.isin(["day", "week", "month"])).any():
        problem = f"the cell in column {header!r} is not a date, or not in the order of the others"
        raise table.error(f'{problem}. {CORRECT_IT}, or set `columns.reported = ""`.', wrong.idxmax())
    if (ahead := reports.start > pd.Timestamp(today) + pd.Timedelta(days=1)).any():
        row = ahead.idxmax()
        raise table.error(
            f"the date of report, {reports.start[row]:%Y-%m-%d}, is in the future. {CORRECT_IT}.", row
        )
    days = reports.start
    if reports.step.isin(["week", "month"]).any():
        periods = pd.DataFrame({"start": reports.start, "step": reports.step})[~blank]
        days = last_day(periods).reindex(days.index)
    if (odd := blank | (days < dated.start)).any():
        table.note(
            f"{odd.sum():,} row(s) lack a date of report after the event, and count as reported at once."
        )
    if (event := table.column("date")) and (undated := table.profile[event].blank.sum()):
        table.note(f"{undated:,} row(s) have no {event!r}, and are counted on their date of report.")
    return days.mask(odd, dated.start)


def as_additions(reports: pd.DataFrame, key: list[str] = PERIOD_KEY) -> pd.DataFrame:
    """From each period's count as it stood on each date of report."""
    reports = reports.dropna(subset="cases").sort_values("reported", kind="stable")
    counts = list(reports.columns.intersection(MEASURES))
    reports[counts] -= reports.groupby(key)[counts].shift().fillna(0)
    return reports


def counts_so_far(reports: pd.DataFrame, today: date, notes: list[str]) -> pd.DataFrame:
    """Each period's count. Silence up to the last report is a zero so far, since cases are told late."""
    last = reports["reported"].max()
    steps = set(reports["step"].unique())
    counts = _sums(
        reports.assign(start=first_of_month(reports["start"]), step="month") if steps == {"day"} else reports
    )
    if steps == {"week"}:
        end = counts["start"].max() + pd.Timedelta(weeks=(last - counts["start"].max()).days // 7)
    elif steps == {"day"}:
        end = min(last, pd.Timestamp(today)).replace(day=1)
        daily = reports["cases"].abs().groupby(reports["reported"]).sum()
        if end.to_period("M") == pd.Period(today, "M"):
            end -= pd.DateOffset(months=1)
        elif cut_off(daily[last - RECENT :], last.days_in_month - last.day):
            notes.append(
                f"The reports end on {last:%Y-%m-%d}, so {last:%Y-%m} is not whole and was left out."
            )
            end -= pd.DateOffset(months=1)
        begun = reports["cases"].abs().groupby(reports["start"]).sum()
        if cut_off(begun[: (first := begun.index[0]) + RECENT], first.day - 1):
            notes.append(
                f"The cases begin on {first:%Y-%m-%d}, so {first:%Y-%m} is not whole and was left out."
            )
            counts = counts[counts["start"] > first]
        counts = counts[counts["start"] <= end]
    else:
        return counts
    if counts.empty or counts["start"].max() >= end:
        return counts
    return pd.concat([counts, counts[PERIOD_KEY][-1:].assign(start=end, cases=0.0)], ignore_index=True)


def _sums(reports: pd.DataFrame) -> pd.DataFrame:
    groups = reports.groupby(PERIOD_KEY)
    counts = groups[list(reports.columns.intersection(MEASURES))].sum(min_count=1)
    if "population" in reports:
        counts["population"] = groups["population"].max()
    if reports["cases"].isna().any():  # a suppressed report leaves a floor
        counts["incomplete"] = groups["cases"].count() < groups.size()
    return counts.reset_index()
