"""Reads the archive, and what it came to, as they stood after a load."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from forecasting.data.archive import Archive
from forecasting.data.hierarchy import Hierarchy, Place, Total
from forecasting.data.interpretation import Interpretation, TotalSettings
from forecasting.data.names import fold
from forecasting.data.panel import Series
from forecasting.data.places import Address
from forecasting.data.run_days import Timetable
from forecasting.data.snapshot import Identity, newest_month
from warehouse.archive.datasets import (
    DAILY_DRIVERS,
    DRIVERS,
    GROUP_RESIDENTS,
    PLACES,
    REPORTS,
    SERIES,
    Dataset,
    no_rows,
    typed,
)
from warehouse.results import doubts, issues
from warehouse.scripts import query_text
from warehouse.store import Store


def read_archive(
    store: Store, load: int, timetable: Timetable, today: Interpretation, *, anew: bool = False
) -> Archive:
    """As it was interpreted at that load, or `anew` by `today`'s settings."""
    if not load:
        return Archive(no_rows(REPORTS).assign(withdrawn=False, load_id=0), today, timetable)
    with store.kept_open():
        stored, totals = read_interpretation(store, load), read_totals(store, load)
        unjudged = store.read("unjudged_loads").set_index("load_id")["has_totals"]
        inherited = {"load": load, "with_totals": not (stored or anew)}
        archive = Archive(
            versions=_frame(store, "report_versions", **inherited),
            interpretation=today if anew else stored or _inherited(store, load, totals, today),
            timetable=timetable,
            load=load,
            loads=store.read("loads_up_to", load=load),
            issued=dict(store.read_months("issued_loads", load=load).itertuples(index=False)),
            identities=identities(read_stored(store, SERIES, load)),
            population=_frame(store, "residents", **inherited),
            drivers=read_stored(store, DRIVERS, load),
            daily_drivers=read_stored(store, DAILY_DRIVERS, load),
        )
    return replace(archive, found_totals=totals) if unjudged.get(load, True) else archive


def read_stored(store: Store, dataset: Dataset, load: int) -> pd.DataFrame:
    """For the datasets that analysts have too."""
    if not load:
        return no_rows(dataset)
    with store.connect() as connection:
        latest = connection.sql(f"from {dataset.table}_at({load:d})").select(*dataset.columns)
        return typed(latest.to_arrow_table().to_pandas(date_as_object=False))


def read_group_residents(store: Store, load: int) -> pd.DataFrame:
    return _frame(store, "group_residents", load=load) if load else no_rows(GROUP_RESIDENTS)


def read_interpretation(store: Store, load: int) -> Interpretation | None:
    """None where the counts were inherited from an earlier schema or from the analysts' copy."""
    text = store.value("interpretation", load=load) if load else None
    return Interpretation.model_validate_json(text) if text else None


def read_totals(store: Store, load: int) -> tuple[Total, ...]:
    rows = store.read("totals", load=load).itertuples(index=False) if load else ()
    return tuple(Total(r.role, r.name, frozenset(r.parts), r.parts_known, r.basis) for r in rows)


def read_hierarchy(store: Store, load: int) -> Hierarchy:
    """Today's places and totals without their past, which is enough to say who sees what."""
    with store.kept_open():
        rows, totals, series = (
            read_stored(store, PLACES, load),
            read_totals(store, load),
            read_stored(store, SERIES, load),
        )
    listed = list(rows.astype(object).where(rows.notna(), None).itertuples(index=False))
    names = {region: _bare(region, level, parent) for region, _, level, parent in listed}
    places = {}
    for region, code, level, parent in listed:
        address = Address(names[region], (names.get(parent, parent),) if parent else (), code)
        places[region] = Place(
            level, parent, code, frozenset({*address.aliases, f"{address.name} ({level})"})
        )
    unplaced = dict.fromkeys(set(series["region"]) - places.keys(), Place("region"))
    return Hierarchy(totals, places | unplaced, frozenset(series["disease"]))


def identities(rows: pd.DataFrame) -> dict[Series, Identity]:
    """From rows of SERIES."""
    names = map(Series, rows["region"].tolist(), rows["disease"].tolist())
    return dict(
        zip(names, map(Identity, rows["series_id"].tolist(), rows["restated_at"].tolist()), strict=True)
    )


def read_former_series(store: Store) -> tuple[dict[str, Identity], int]:
    """By their members, the series that there have ever been; and the highest id."""
    if not store.path.exists():
        return {}, 0
    with store.kept_open():
        rows, last = store.read("former_series"), store.value("last_series_id")
    return {members: Identity(*identity) for members, *identity in rows.itertuples(index=False)}, last


def read_newest_month(store: Store) -> pd.Period | None:
    """None if no cases are loaded. A month that was accepted with few of its counts is the newest too."""
    with store.kept_open():
        spans, vouched_for = (
            store.read("series_spans"),
            [*issues.months(store), *doubts.accepted_months(store)],
        )
    if spans.empty:
        return None
    spans = spans if spans["retired"].all() else spans[~spans["retired"]]
    last = spans["last_month"].dt.to_period("M")
    return max([newest_month(last, spans["is_total"]), *(one for one in vouched_for if one <= last.max())])


def read_last_month(store: Store) -> pd.Period:
    """Of any count at all."""
    return store.read("series_spans")["last_month"].max().to_period("M")


def read_series(store: Store) -> list[Series]:
    """Every series that now has a count, in any month."""
    spans = store.read("series_spans")
    return list(map(Series, spans["region"], spans["disease"]))


def _inherited(store: Store, load: int, totals: Sequence[Total], today: Interpretation) -> Interpretation:
    """The counts are renamed and added up already. The settings are lost, but not what they marked."""
    places = read_stored(store, PLACES, load).fillna({"code": ""})
    levels, known = (
        dict(zip(places["region"], places["level"], strict=True)),
        {(one.role, one.name) for one in totals},
    )
    declared = [
        TotalSettings.model_validate(
            {one.role: one.name, "level": levels.get(one.name) if one.role == "region" else None}
        )
        for one in totals
        if one.basis == "declared"
    ]
    entries = {(one.role, fold(one.name)): one for one in today.totals}
    for role, name in store.read("marked_totals", load=load).itertuples(index=False):
        if (role, name) not in known:
            declared.append(entries.get((role, fold(name))) or TotalSettings.model_validate({role: name}))
    return Interpretation(
        retired=today.retired,
        totals=(
            *declared,
            *(one for one in today.totals if not one.is_total and (one.role, one.name) not in known),
        ),
        find_totals=today.find_totals or bool(totals),
        listed={Address(one.region, code=one.code).text: (one.level,) for one in places.itertuples()},
    )


def _bare(region: str, level: str, parent: str | None) -> str:
    """Without what was added to tell it from its namesakes."""
    name, _, added = region.removesuffix(")").rpartition(" (")
    return name if name and (added.startswith(level) or (parent or "").startswith(added)) else region


def _frame(store: Store, query: str, **parameters: object) -> pd.DataFrame:
    with store.connect() as connection:
        table = connection.sql(query_text(query), params=parameters).to_arrow_table()
    return typed(table.to_pandas(date_as_object=False))
