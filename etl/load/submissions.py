"""Works out what a source of someone else's forecasts would change."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import pandas as pd

from etl.errors import SourceError
from etl.files.source import ForecastSource
from etl.load.reading import Reading, contained
from etl.source import Context
from forecasting.data.archive import Archive
from forecasting.data.names import listed
from forecasting.data.submissions import Deadlines, Matcher
from forecasting.quantiles import MEDIAN
from warehouse.archive.datasets import SUBMISSIONS, Change, compare, typed
from warehouse.archive.loads import Load
from warehouse.archive.submissions import read_deadlines, read_submitted
from warehouse.store import Store


def read_forecasts(
    source: ForecastSource, context: Context, store: Store, archive: Archive, load: int
) -> list[Reading]:
    """The files replace what the store had after `load` from their own origins. Other origins are kept.

    Faulty files make a second reading, which has failed.
    """
    faults: list[str] = []
    blank = Reading(Load(source.name, source.kind, "unchanged", attribution=source.attribution))

    def read() -> Reading:
        found = source.fetch(context)
        rows = typed(found.forecasts.assign(source=source.name))
        unknown = list(_unknown_names(rows, Matcher(archive, source.rename))) if archive.naming.series else []
        stored = read_submitted(store, source.name, _origins(rows), load)
        change = compare(SUBMISSIONS, stored, rows)
        if found.faults:  # what seems to be gone may be in those files
            change = replace(change, withdrawn=change.withdrawn[:0])
        faults.extend(found.faults)
        notes = [
            *_contents(rows, archive),
            *found.notes,
            *unknown,
            *_late(change, read_deadlines(store, archive), context.today),
        ]
        return Reading(replace(blank.load, last_month=rows["origin"].max()), [change]).with_notes(notes)

    reading = contained(read, blank)
    more = f" {len(faults) - 1} more file(s) have faults." if faults[1:] else ""
    return [reading, *([blank.failing(faults[0] + more)] if faults and not reading.failed else [])]


def _origins(rows: pd.DataFrame) -> list[pd.Period]:
    return sorted(one.to_period("M") for one in rows["origin"].unique())


def _contents(rows: pd.DataFrame, archive: Archive) -> Iterator[str]:
    origins, series = _origins(rows), len(rows.drop_duplicates(["location", "target"]))
    yield (
        f"Forecasts of {series:,} series from {len(origins)} origin(s), {origins[0]} to {origins[-1]}, "
        f"up to {rows['horizon'].max()} month(s) ahead."
    )
    one = rows.sort_values(["origin", "horizon"], ascending=[False, True], kind="stable").iloc[0]
    month, median = origins[-1] + one["horizon"], one["quantiles"][MEDIAN]
    yield f"For example, {one['target']} in {one['location']} in {month}: a median of {median:,.1f} cases."
    if archive.naming.series and origins[-1] > (newest := archive.newest_month()):
        yield (
            f"The cases end in {newest}, so those from {origins[-1]} are not used yet. "
            "`reference_date` should lie in the last month of counts that the forecast has seen."
        )


def _unknown_names(rows: pd.DataFrame, matcher: Matcher) -> Iterator[str]:
    """A partner may cover more than the department does, so only a file with no known name is refused."""
    roles = (
        (
            "location",
            "region",
            matcher.regions,
            "Give the cases their codes with `columns.code`, or use the same names.",
        ),
        ("target", "disease", matcher.diseases, 'Say which it is, as in rename = { "inc case" = "Dengue" }.'),
    )
    for column, role, match, remedy in roles:
        by_origin = [set(names) for names in rows.groupby("origin")[column].unique()]
        unknown = sorted(
            set().union(*(names - match(names).keys() for names in set(map(frozenset, by_origin))))
        )
        if unknown:
            problem = f"The {column}s {listed(map(repr, unknown))} do not each name one {role} of the cases"
            if len(unknown) == rows[column].nunique():
                raise SourceError(f"{problem}. {remedy}")
            yield f"{problem}, so their forecasts are not used. {remedy}"


def _late(change: Change, deadlines: Deadlines, today: date) -> Iterator[str]:
    arrived = _origins(pd.concat([change.new, change.revised]))
    if late := [origin for origin in arrived if deadlines.has_passed(origin, today)]:
        yield (
            f"What is new from {listed(late)} came after the run day. It is scored as retrospective, "
            "unless an earlier version came in time, and stays out of the ensemble."
        )
