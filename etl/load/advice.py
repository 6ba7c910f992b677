"""What the data cannot settle, and the user must decide."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import pandas as pd

from etl.files.settings import as_toml
from etl.load.notes import describe_total
from etl.months import SERIES
from etl.settings import DataSections
from forecasting.data.hierarchy import ROLES, TOTALS_SOURCE, Hierarchy, Total
from forecasting.data.names import listed
from forecasting.data.renamings import CHANCE, successions
from forecasting.data.reports import Reports
from forecasting.data.surroundings import EVERY_REGION
from forecasting.review.remedies import if_renamed, if_the_same
from warehouse.archive.datasets import CASES, DRIVERS, JUDGEMENTS, POPULATION, REPORTS, SERVED, Stored

_REGULAR = 6  # months with cases, from which a name's end is no chance
_ZEROS_OF_A_STOP = 3  # fewer are a lapse, about which there is nothing to decide
_TOTALS_DESCRIBED = 3


def advise(
    before: Stored,
    stored: Stored,
    hierarchy: Hierarchy,
    settings: DataSections,
    blanks: Mapping[str, pd.DataFrame],
) -> Iterator[str]:
    """`stored` is what a load would make of `before`. `blanks` has, by source, the months without a count."""
    cases = stored[CASES][stored[CASES]["source"] != TOTALS_SOURCE].dropna(subset="cases")
    for source in settings.sources:
        if source.absent is None and source.name in blanks:
            own = (
                Reports.of(stored[REPORTS][stored[REPORTS]["source"] == source.name])
                .monthly()
                .dropna(subset="cases")
            )
            listed_months = pd.concat([own, blanks[source.name]]).drop_duplicates(CASES.key)
            yield from _absent_rows(listed_months, source.name)
    for role in ROLES:
        yield from _undeclared([total for total in hierarchy.of(role).values() if total.basis != "declared"])
        yield from _renamed(cases, role, set(before[CASES][role].unique()))
    yield from _stopped(cases, stored[JUDGEMENTS])
    if len(cases):
        yield from _unmatched(stored, hierarchy, settings)


def _absent_rows(cases: pd.DataFrame, source: str) -> Iterator[str]:
    numbered = cases.assign(number=cases["month"].dt.year * 12 + cases["month"].dt.month)
    months = numbered.groupby(SERIES)["number"]
    gaps = (months.max() - months.min() + 1 - months.count())[lambda counts: counts > 0]
    if len(gaps):
        region, disease = gaps.idxmax()
        has_zeros = cases["cases"].eq(0).any()
        hint = "Other months do say 0" if has_zeros else "No row says 0, so they may be zeros"
        yield (
            f"{source}: {gaps.sum():,} months are absent within {len(gaps):,} series, such as {disease} "
            f'in {region}, and count as missing. {hint}. If they mean no cases, set absent = "zero".'
        )


def _undeclared(totals: Sequence[Total]) -> Iterator[str]:
    if len(totals) > _TOTALS_DESCRIBED:
        yield (
            f"{listed(total.name for total in totals)} are totals, so they are left out of sums. "
            f"If one is not, add [[totals]] with its name as {totals[0].role} and is_total = false."
        )
        return
    for total in totals:
        yield (
            f"{describe_total(total)} If it is not, add [[totals]] with {total.role} = {as_toml(total.name)} "
            "and is_total = false."
        )


def _stopped(cases: pd.DataFrame, judged: pd.DataFrame) -> Iterator[str]:
    """Series that went from high counts to zeros, and have had no case since."""
    doubted = judged[judged["status"] == "not_reported"]
    if doubted.empty:
        return
    last_case = cases[cases["cases"] > 0].groupby(SERIES)["month"].max().rename("last_case")
    zeros = doubted.join(last_case, on=SERIES).query("month > last_case").groupby(SERIES)["month"]
    stops = zeros.min()[zeros.size() >= _ZEROS_OF_A_STOP].reset_index().sort_values("month", kind="stable")
    for role, other in ("disease", "region"), ("region", "disease"):
        in_use = cases.groupby(role)[other].nunique()
        for name, own in stops.groupby(role):
            if len(own) == in_use[name] and (role == "disease" or len(own) > 1):
                stops, since = stops.drop(own.index), f"{own['month'].max():%Y-%m}"
                yield (
                    f"{name} has only zeros from {since}, after high counts. If it is no longer reported, "
                    f"add {as_toml(name)} = {as_toml(since)} under [retired.{role}s]."
                )
    for disease, own in stops.groupby("disease"):
        places = listed((own["region"] + own["month"].dt.strftime(" (from %Y-%m)"))[::-1], 3)
        yield f"{disease} has only zeros, after high counts, in {places}. Ask if it is still reported there."


def _renamed(cases: pd.DataFrame, role: str, loaded: Collection[str]) -> Iterator[str]:
    """A name that was in use until lately stays, as in the review of a month. Else the present one does."""
    lately = cases["month"].max() - pd.DateOffset(years=1)
    pairs = list(_successions(cases, role))
    for keeps_old in True, False:
        found = [(o, n, last) for o, n, last in pairs if (o in loaded and last > lately) == keeps_old]
        if not found:
            continue
        old, new, last = found[0]
        seen = f"{old} ends in {last:%Y-%m}, and {new} begins then."
        if found[1:]:
            seen += f" The same goes for {len(found) - 1} more; take only the lines that are right."
        if keeps_old:
            yield f"{seen} {if_renamed(role, {new: old for old, new, _ in found})}\n"
        else:
            yield f"{seen} {if_the_same(role, {old: new for old, new, _ in found})}\n"


def _successions(cases: pd.DataFrame, role: str) -> Iterator[tuple[str, str, pd.Timestamp]]:
    """A name, the one that goes on from it, and its last month."""
    monthly = cases.groupby([role, "month"])["cases"].sum().reset_index()
    spans = monthly.groupby(role)["month"].agg(["min", "max"])
    opening, closing = (
        year.groupby(role)["cases"].mean()
        for year in (monthly.groupby(role).head(12), monthly.groupby(role).tail(12))
    )
    months_with_cases = monthly["cases"].gt(0).groupby(monthly[role]).sum()
    for last, ended in spans[spans["max"] < spans["max"].max()].groupby("max"):
        begun = spans.index[spans["min"].gt(last) & spans["min"].le(last + pd.DateOffset(months=2))]
        for found in successions(closing[ended.index].to_dict(), opening[begun].to_dict()):
            # In years of history, some disease ends as another of its size begins.
            # And in a table without zeros, some small place has its last case as another has its first.
            large, regular = closing[found.old[0]] > CHANCE, months_with_cases[found.old[0]] >= _REGULAR
            likely = (large or regular) if found.alike else (large and role == "region")
            if len(found.old) == len(found.new) == 1 and likely:
                yield *found.old, *found.new, last


def _unmatched(stored: Stored, hierarchy: Hierarchy, settings: DataSections) -> Iterator[str]:
    regions = {*stored[CASES]["region"].unique(), EVERY_REGION}
    served = stored[SERVED][stored[SERVED]["own"].astype(bool)]
    meant = dict(zip(served["address"], served["region"], strict=True))
    for dataset in CASES, DRIVERS, POPULATION:
        for source, given in stored[dataset].groupby("source")["region"]:
            own = given.drop_duplicates().replace(meant if dataset == DRIVERS else {})
            if source not in settings.source_names:
                yield f"{source} is no longer in the settings. Its values stay in the warehouse as they are."
            elif unknown := sorted(set(own.unique()) - regions):
                yield (
                    f"{source}: no cases are loaded for {listed(unknown)}, so no forecast uses those values. "
                    "Match names under [rename.regions], or set national = true if they hold everywhere."
                )
    for total in settings.totals:
        if not stored[CASES][total.role].isin(hierarchy.names(total.role).find(total.name)).any():
            yield f"No source has the total {total.name} or its parts. Correct it in [[totals]]."
