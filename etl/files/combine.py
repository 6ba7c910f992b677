"""A source's files as one set of observations, in which a newer file revises an older one."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from etl.errors import SourceError
from etl.files.line_lists import covered_by, join_exports, whole_months, without_absent_files
from etl.files.order import Part
from etl.files.questions import Answer, QuestionError
from etl.files.report_dates import counts_so_far
from etl.files.settings import FileSettings
from etl.months import SERIES, VARIABLE, as_days, first_of_month, last_day
from etl.names import translate, unify
from etl.source import Observations
from forecasting.data.names import listed
from forecasting.data.surroundings import EVERY_REGION
from warehouse.archive.datasets import rows_like, stacked

_SERIES_OF = {"cases": SERIES, "drivers": VARIABLE, "population": ["region"]}


def combine(parts: Sequence[Part], source: FileSettings, today: date, notes: list[str]) -> Observations:
    line_lists = {part.observations.line_list for part in parts if part.frames}
    if len(line_lists) > 1:
        raise SourceError(
            "Some files are line lists and others are tables of counts. Keep one kind in a source."
        )
    if len({"reported" in part.observations.cases for part in parts if len(part.observations.cases)}) > 1:
        raise SourceError('Only some files have dates of report. Add them, or set `columns.reported = ""`.')
    frames = {field: _combined(parts, field, source, notes) for field in _SERIES_OF}
    frames["groups"] = _groups(
        parts, frames["population" if source.kind == "population" else "cases"], source
    )
    listed_cases = frames["cases"]
    if "reported" in listed_cases and len(listed_cases):
        frames |= {"cases": counts_so_far(listed_cases, today, notes), "finer": listed_cases}
    elif any(line_lists) and len(listed_cases):
        if listed_cases["step"].eq("day").all():
            frames["finer"] = listed_cases
        frames["cases"] = without_absent_files(whole_months(listed_cases, today, notes), parts, notes)
    if source.national and len(drivers := frames["drivers"]):
        if drivers["region"].nunique() > 1:
            raise SourceError(
                "`national = true` needs one region, but there are several. Choose with `where`."
            )
        drivers["region"] = EVERY_REGION
    return Observations(**frames, line_list=any(line_lists))


def overlap(sheets: Sequence[Part]) -> bool:
    """No sheet is newer than another, so none may revise another."""
    for field, series in _SERIES_OF.items():
        frames = [frame for part in sheets if len(frame := getattr(part.observations, field))]
        if (
            len(frames) > 1
            and pd.concat(one[[*series, "start"]].drop_duplicates() for one in frames).duplicated().any()
        ):
            return True
    return False


def without_overlap(counts: pd.DataFrame, source: FileSettings) -> pd.DataFrame:
    """Where a series has a month's own count and some of its weeks or days too."""
    monthly = counts["step"].eq("month")
    if monthly.all() or not monthly.any():
        return counts
    months = pd.MultiIndex.from_frame(counts.loc[monthly & counts["cases"].notna(), [*SERIES, "start"]])

    def inside(rows: pd.DataFrame, days: pd.Series) -> pd.Series:
        own = pd.MultiIndex.from_frame(rows[SERIES].assign(start=first_of_month(days)))
        return rows["step"].ne("month") & own.isin(months)

    if not (twice := inside(counts, counts["start"]) | inside(counts, last_day(counts))).any():
        return counts
    if source.overlap != "replace":
        row = counts[twice].iloc[0]
        raise QuestionError(
            f"{row['disease']} in {row['region']} has periods that overlap in {row['start']:%Y-%m}: a count "
            "for the month, and for its weeks or days.",
            [Answer({"overlap": "replace"}, "a month's own count goes before those")],
            "If each date stands for a week, set `step`.",
        )
    days = as_days(counts, twice)
    return days[~inside(days, days["start"])]


def _combined(parts: Sequence[Part], field: str, source: FileSettings, notes: list[str]) -> pd.DataFrame:
    frames = {n: frame for n, part in enumerate(parts) if len(frame := getattr(part.observations, field))}
    if len(frames) < 2:
        return next(iter(frames.values()), pd.DataFrame())
    series = _SERIES_OF[field]
    rows = pd.concat(frames, names=["file", None])
    rows[series] = rows[series].apply(unify)
    if field == "drivers":
        rows = _one_scale(rows, notes)
    if not parts[next(iter(frames))].observations.line_list:
        # A blank in a newer file says nothing, so it leaves the older value.
        return rows.groupby([*series, "start", "step"], as_index=False).last()
    first, *later = frames
    joined = rows.loc[first]
    for n in later:
        joined = join_exports(joined, rows.loc[n], parts[n].name, source)
    return joined


def _groups(parts: Sequence[Part], combined: pd.DataFrame, source: FileSettings) -> pd.DataFrame:
    """Each count keeps the breakdown of the file that it comes from."""
    found = [part.observations for part in parts if part.frames]
    if len(found) < 2 or not any(len(one.groups) for one in found):
        return found[0].groups if found else pd.DataFrame()
    series = _SERIES_OF[source.kind]
    spellings = {role: {name: name for name in combined[role].unique()} for role in series}

    def spelt(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(**{role: translate(rows[role], names) for role, names in spellings.items()})

    groups = pd.DataFrame()
    for one in found:
        if len(groups) and len(newer := getattr(one, source.kind)):
            newer = spelt(newer)
            if not one.line_list:
                groups = groups[
                    ~rows_like(groups, newer.dropna(subset=source.kind), [*series, "start", "step"])
                ]
            elif source.overlap != "add":
                groups = groups[~covered_by(groups, newer)]
        groups = stacked([groups, spelt(one.groups)]) if len(one.groups) else groups
    return groups


def _one_scale(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Each download of a search index may have a scale of its own, so older ones stay only if they agree."""
    kept, replaced = [rows[rows["kind"] != "search"]], []
    for (_, variable), series in rows[rows["kind"] == "search"].groupby(VARIABLE):
        joined, *older = [download for _, download in series.groupby(level="file")][::-1]
        for download in older:
            if _same_scale(download, joined):
                joined = pd.concat([download, joined])
            else:
                replaced.append(variable)
        kept.append(joined)
    if replaced:
        notes.append(
            f"The newest download of {listed(dict.fromkeys(replaced))} replaces older ones on other scales."
        )
    return pd.concat(kept)


def _same_scale(older: pd.DataFrame, newer: pd.DataFrame) -> bool:
    both = older.merge(newer, on=["start", "step"]).query("value_x > 0 or value_y > 0")
    # Google scales each download to at most 100, and small values agree by rounding; Baidu's are counts.
    counts = min(older["value"].max(), newer["value"].max()) > 100
    if both.empty:
        return bool(counts and older["step"].iloc[0] == newer["step"].iloc[0])
    return bool(
        both["value_x"].eq(both["value_y"]).mean() >= 0.9 and (counts or both["value_x"].sum() >= 100)
    )
