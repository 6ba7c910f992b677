"""What every source's observations go through on their way to the archive."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from etl.errors import SourceError
from etl.files.questions import Answer, QuestionError
from etl.groups import by_month
from etl.load.zeros import fill_zeros, first_unfilled
from etl.months import SERIES, VARIABLE, first_of_month, gaps, last_day, monthly_values, overlap_error
from etl.names import among, each, translate
from etl.source import CASE_COLUMNS, DRIVER_COLUMNS, POPULATION_COLUMNS, Observations, Source
from etl.vocabulary import kind_of, statistic_of
from forecasting.data.months import month_starts
from forecasting.data.names import listed
from forecasting.data.reports import MEASURES, Reports
from warehouse.archive.datasets import (
    CASES,
    DAILY_DRIVERS,
    DRIVERS,
    GROUP,
    GROUP_RESIDENTS,
    REPORTS,
    RESIDENTS,
    Dataset,
    stacked,
    typed,
)

_TYPES = dict.fromkeys([*MEASURES, "population", "incomplete", "estimated", "value"], "float")
_TYPES["start"] = "datetime64[us]"


@dataclass(frozen=True)
class Extract:
    """A source's rows for each dataset of the archive, under its own names."""

    rows: dict[Dataset, pd.DataFrame]
    months: pd.DataFrame  # what its reports come to, with the columns of CASES
    notes: tuple[str, ...] = ()
    blanks: pd.DataFrame | None = None  # series and month, where a cell is suppressed or marked as missing
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)  # the cases by series, month, age and sex


def prepare(found: Observations, source: Source, today: date, accepted: pd.Period | None = None) -> Extract:
    """`accepted` is the last month that a person has vouched for."""
    notes, this_month = list(found.notes), pd.Timestamp(today.replace(day=1))
    periods = _typed(found.cases, CASE_COLUMNS).assign(form="count")
    if (ahead := periods["start"][periods["start"].ge(this_month) & periods["cases"].gt(0)]).size:
        notes.append(f"Counts dated up to {ahead.max():%Y-%m} were left out, since the month has not ended.")
    runs_ahead = ahead.empty and periods["start"].gt(pd.Timestamp(today)).any()
    dated = "reported" in found.finer
    # With dates of report, a region without recent cases has none so far, and is not late.
    filling = source.model_copy(update={"all_regions_report": True}) if dated else source
    # The days of this month so far still show that a region reports.
    periods = fill_zeros(periods[periods["start"] <= pd.Timestamp(today)], filling, found.line_list)
    reports = _as_reports(periods[last_day(periods) < this_month + pd.offsets.MonthEnd()], source)
    months, lacking = _whole_months(reports), gaps(periods)
    if lacking["first"].nunique() > 1 and months["incomplete"].all():
        months, reports = months[:0], reports[:0]  # such gaps are the file's habit, and not an accident
    unfilled = first_unfilled(months, runs_ahead=runs_ahead, accepted=accepted)
    if unfilled and not (source.zeros_are_counts or dated):
        months, lacking = months[months["month"] < unfilled], lacking[lacking["first"] < unfilled]
        reports = reports[reports["start"] < unfilled]
        notes.append(
            f"From {unfilled:%Y-%m} on it has only zeros, which are taken for months that nobody has filled "
            "in. If they are true, set `zeros_are_counts = true`."
        )
    notes += [*_gap_notes(lacking[lacking["first"] < this_month]), *_negative_notes(periods)]
    if len(found.finer):
        reports = _as_list(
            months, _as_reports(found.finer[found.finer["start"] <= pd.Timestamp(today)], source)
        )
    elif reports["step"].eq("day").all() and reports["form"].eq("implied").any():
        reports = _as_list(months, reports[reports[list(MEASURES)].fillna(0).any(axis=1)])
    values = _described(_typed(found.drivers, DRIVER_COLUMNS).dropna(subset="value"), source)
    drivers = monthly_values(values)
    ended = periods[periods["step"].ne("month") | periods["start"].lt(this_month)]
    if months.empty and drivers.empty and (ended["cases"].any() or len(values)):
        raise _not_whole(periods if len(periods) else values, source)
    if len(coming := drivers[drivers["month"] > this_month]):
        notes.append(
            f"Values dated up to {coming['month'].max():%Y-%m} were left out. No forecast uses future months."
        )
    days = values[values["step"].eq("day") & values["start"].lt(pd.Timestamp(today))]
    residents = _typed(found.population, POPULATION_COLUMNS).dropna().sort_values("start")
    rows = {
        REPORTS: reports,
        DRIVERS: drivers[drivers["month"] < this_month],
        DAILY_DRIVERS: days.rename(columns={"start": "day"}),
        RESIDENTS: residents.assign(month=first_of_month(residents["start"])).drop_duplicates(RESIDENTS.key),
    }
    groups = pd.DataFrame()
    if source.kind == "population":
        people = _typed(found.groups, [*POPULATION_COLUMNS, *GROUP]).dropna().sort_values("start")
        people["month"] = first_of_month(people["start"])
        rows[GROUP_RESIDENTS] = people.drop_duplicates(GROUP_RESIDENTS.key)
    elif len(found.groups):
        groups = by_month(found.groups).loc[lambda own: own["month"] < this_month]
        notes += [] if found.line_list else _misfit_notes(groups, months)
    blanks = periods[periods["cases"].isna()]
    blanks = blanks.assign(month=first_of_month(blanks["start"]))[CASES.key]
    return Extract(rows, months, tuple(notes), blanks, groups)


def _misfit_notes(groups: pd.DataFrame, months: pd.DataFrame) -> list[str]:
    both = months.join(groups.groupby(CASES.key)["cases"].sum().rename("parts"), on=CASES.key)
    if (over := both[both["parts"] > both["cases"]].sort_values("month", ascending=False)).empty:
        return []
    names = listed((f"{one.disease} in {one.region}, {one.month:%Y-%m}" for one in over.itertuples()), 3)
    return [
        f"The groups add up to more than the total, so the ages and sexes of these are not used: {names}."
    ]


def _as_reports(rows: pd.DataFrame, source: Source) -> pd.DataFrame:
    """A blank is no report."""
    rows = rows.reindex(columns=REPORTS.columns).dropna(subset=["cases", "deaths"], how="all")
    marks = {name: rows[name].eq(True) for name in ("incomplete", "estimated")}
    return typed(rows.assign(**marks, source=source.name))


def _whole_months(reports: pd.DataFrame) -> pd.DataFrame:
    known = Reports.of(reports)
    rows, months = np.nonzero(known.sums.days > known.sums.lengths)
    if len(rows):
        raise overlap_error(
            known.series["disease"][rows[0]], pd.Timestamp(month_starts(known.sums.months)[months[0]])
        )
    return known.monthly()


def _as_list(months: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """The cases, and for each whole month a report that says only that the list covers it."""
    nothing = {name: months[name] * 0 for name in MEASURES}
    covered = months.rename(columns={"month": "start"}).assign(**nothing, step="month", form="implied")
    listed_cases = cases.assign(form="listed", population=np.nan, incomplete=False)
    return stacked([typed(covered.reindex(columns=REPORTS.columns)), listed_cases])


def _negative_notes(periods: pd.DataFrame) -> list[str]:
    if not periods["cases"].lt(0).any():
        return []
    sums = periods.groupby([*SERIES, first_of_month(periods["start"])])["cases"].sum()
    below = [f"{disease} in {region}, {month:%Y-%m}" for region, disease, month in sums.index[sums < 0]]
    return (
        [f"More cases are taken back than were reported, so the count is 0 for {listed(below, 3)}."]
        if below
        else []
    )


def _not_whole(rows: pd.DataFrame, source: Source) -> SourceError:
    step, periods = rows["step"].iloc[0], rows.drop_duplicates("start")
    first, last = periods["start"].min(), last_day(periods).max()
    if "cases" in rows and rows["cases"].isna().any():
        cause = "Some cells are blank or marked as missing. If a mark means no cases, list it in `zero`."
    elif ((last_day(periods) - periods["start"]).dt.days + 1).sum() > (last - first).days:
        cause = f"It runs only from {first:%Y-%m-%d} to {last:%Y-%m-%d}. Give a longer history."
    else:
        zeros = [Answer({"absent": "zero"}, "periods without cases are left out")]
        coarser = "If each date stands for a week or a month, set `step`." if step == "day" else ""
        may_be_zeros = "cases" in rows and source.absent != "zero"
        return QuestionError("No month is whole, since periods are absent.", zeros * may_be_zeros, coarser)
    return SourceError(f"No month is whole. {cause}")


def _gap_notes(lacking: pd.DataFrame) -> list[str]:
    if lacking.empty:
        return []
    lacking = lacking.sort_values("first", ascending=False, kind="stable")
    named = lacking.assign(series=lacking["disease"] + " in " + lacking["region"])
    runs = named.groupby(["first", "last"], sort=False)["series"].agg(["first", "size"])
    spans = (
        f"{_span(first, last)} ({series if count == 1 else f'{count:,} series'})"
        for (first, last), series, count in runs.itertuples()
    )
    return [f"No count is given for {listed(spans)}. The months that this leaves short are incomplete."]


def _span(first: pd.Timestamp, last: pd.Timestamp) -> str:
    days = f"{first:%Y-%m-%d}" if first == last else f"{first:%Y-%m-%d} to {last:%Y-%m-%d}"
    if (last - first).days != 6:
        return days
    if first.day_of_week == 0:
        return f"the week {first:%G-W%V}, {days}"
    return f"the week {days}"


def _typed(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """With these columns alone. One that is left out is all missing."""
    rows, chosen = rows.reset_index(drop=True), {}
    for name in columns:
        kind = _TYPES.get(name, "str")
        chosen[name] = rows[name].astype(kind) if name in rows else pd.Series(None, rows.index, kind)
    return pd.DataFrame(chosen, copy=False)


def _described(rows: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Renamed, and with kind, unit and statistic. Settings may use a variable's old name or its new one."""
    names = rows["variable"]
    kinds = each(names, kind_of) if source.kind in ("cases", "population") else source.kind
    rows = rows.assign(
        kind=rows["kind"].fillna(kinds), statistic=rows["statistic"].fillna(each(names, statistic_of))
    )
    for known_as in names, translate(names, source.rename):
        for column, chosen in ("unit", source.units), ("statistic", source.statistics):
            if chosen:
                rows[column] = rows[column].mask(among(known_as, chosen), translate(known_as, chosen))
    return _renamed(rows, source.rename) if source.rename and len(rows) else rows


def _renamed(rows: pd.DataFrame, variables: Mapping[str, str]) -> pd.DataFrame:
    """Variables that meet are averaged."""
    how = dict.fromkeys(["kind", "unit", "statistic"], "first") | {"value": "mean"}
    rows = rows.assign(variable=translate(rows["variable"], variables))
    return rows.groupby([*VARIABLE, "start", "step"], as_index=False).agg(how)
