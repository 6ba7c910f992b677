"""Which other columns of a table of cases could be drivers."""

from dataclasses import replace

import pandas as pd

from etl.errors import SourceError
from etl.files.figures import read_numbers
from etl.files.layout import Layout
from etl.propose.headers import usual
from etl.source import DriverKind
from etl.vocabulary import is_personal, kind_of, names_a_disease, restates_cases


def drivers_among(layout: Layout) -> tuple[dict[str, DriverKind], list[str]]:
    """The drivers with their kinds, and the columns that are left out, each with its reason."""
    drivers: dict[str, DriverKind] = {}
    unread = (one for one in usual(layout.table, "cases") if one not in layout.values)
    left_out = [f"{header} (a further count or rate)" for header in unread]
    for header in layout.spare:
        if reason := _not_a_driver(layout, header):
            left_out.append(f"{header} ({reason})")
        else:
            drivers[header] = kind_of(header)
    # Places may be called anything, but diseases are not named like the weather.
    for header in layout.values if layout.across == "disease" else ():
        if kind_of(header) != "other" and not names_a_disease(header):
            drivers[header] = kind_of(header)
    return drivers, left_out


def _not_a_driver(layout: Layout, header: str) -> str | None:
    if restates_cases(header):
        return "a further count or rate"
    if is_personal(header):
        return "describes the cases"
    if kind_of(header) == "other":
        return "no known role"
    try:
        # Which mark is right matters little here, and is asked once the column is a driver.
        source = layout.table.source
        values = read_numbers(
            replace(layout.table, source=source.having({"decimal": source.decimal or "."})), header
        )
    except SourceError:
        return "not all numbers"
    regions, diseases = (layout.names(role) for role in ("region", "disease"))
    rows = pd.DataFrame(
        {"region": regions, "disease": diseases, "start": layout.dated.start, "value": values}
    )
    rows = rows.dropna(subset="value")
    series = rows.sort_values("start").groupby(["region", "disease"])
    if series["value"].nunique().max() == 1 < series.size().max():
        return "a code or constant"
    return (
        "differs between diseases" if rows.groupby(["region", "start"])["value"].nunique().max() > 1 else None
    )
