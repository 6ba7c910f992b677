"""A file's own totals against the sum of what is read."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from etl.checks.disagreements import FEW_CASES, Disagreement, is_material, monthly
from etl.files.layout import Layout
from etl.files.profile import Column
from etl.files.questions import Answer
from etl.files.records import case_rows
from etl.files.settings import FileSettings
from etl.months import SERIES, first_of_month
from etl.names import matches
from forecasting.data.hierarchy import FEWEST_IN_A_SUM, WHOLE
from forecasting.data.names import fold, listed, names_a_total, plain
from forecasting.data.panel import Series
from forecasting.data.places import Address
from forecasting.data.sum_search import MOST_OFF, find_sums

_FEWEST_MONTHS = 6


def stated_totals(layout: Layout) -> Iterator[Disagreement]:
    """A column of totals beside the periods, or rows of totals below them."""
    table, source = layout.table, layout.table.source
    if not layout.values or source.cumulative or source.where or source.since or source.ignore:
        return
    if table.stated is not None:
        rows = case_rows(layout)
        lines = rows.groupby(table.lines[rows.index].to_numpy())
        counts = (
            lines[SERIES]
            .first()
            .assign(month=first_of_month(lines["start"].min()), read=lines["cases"].sum())
        )
        counts["other"] = pd.Series(Column(table.stated).numbers, table.stated.index)
        place, answer = (
            "its column of totals",
            Answer({"ignore": ["Total"]}, "that column is no sum of the periods"),
        )
    elif layout.left_out is not None and len(totals := _total_rows(layout)) and not layout.across:
        rows, stated = case_rows(layout), np.nansum(Column(totals[layout.values[0]]).numbers)
        read = rows["cases"].sum()
        # Totals of each year and of all years count every case twice.
        sums = {"read": [read], "other": [stated / max(int(stated / max(read, 1) + 1 - WHOLE), 1) or np.nan]}
        counts = pd.DataFrame(sums).assign(region="", disease="", month=rows["start"].min().replace(day=1))
        place, answer = "its row of totals", Answer({"ignore": ["Total"]}, "that row is no sum of the others")
    else:
        return
    if len(counts := counts[counts["other"].notna() & (counts["other"] != counts["read"])]):
        yield Disagreement(
            "stated totals",
            f"{table.name}: the periods do not add up to {place}.",
            counts,
            [answer],
            "the periods are rightly read",
            "in the total (from that month on)",
        )


def _total_rows(layout: Layout) -> pd.DataFrame:
    assert layout.left_out is not None
    cells = layout.left_out.cells
    named = [matches(cells[header], names_a_total) for header in (cells.columns[0], *layout.dated.columns)]
    return cells[np.any(named, axis=0)]


def totals_among(counts: pd.Series, role: str) -> set[str]:
    """The regions or diseases that are named as totals, or are sums of others. `counts` are monthly."""
    names = set(counts.index.unique(role))
    named = {name for name in names if _is_named_total(name)}
    wide = counts.clip(lower=0).unstack("month").sort_index(axis=1)
    series = [Series(*one) for one in wide.index]
    return (
        named | find_sums(series, wide.to_numpy(float), role, names - named, dict.fromkeys(named, ())).keys()
    )


def _is_named_total(text: str) -> bool:
    return names_a_total(Address.of(text).name)


def doubled_parts(
    name: str, cases: pd.DataFrame, source: FileSettings, declared: Collection[str], *, first: bool
) -> Iterator[Disagreement]:
    """Series that add up to more than their total hold subtotals. `declared` are the names in [[totals]].

    A total that no name shows is looked for only at a `first` reading, since it may be there by chance.
    """
    spoken_for, counts = set(map(fold, declared)), None
    for role in SERIES:
        names = cases[role].unique()
        if len(names) < 3 or not (first or any(map(_is_named_total, names))):
            continue
        counts = monthly(cases).clip(lower=0) if counts is None else counts
        table = counts.unstack(role)
        own = [one for one in names if fold(Address.of(one).name) not in spoken_for]
        parts = [one for one in own if not _is_named_total(one)]
        named = _named_whole(table)
        whole = named or (_unnamed_whole(table[parts]) if first and len(parts) > 3 else [])
        if not whole or whole[0] not in own:
            continue
        total = table[whole].sum(axis=1, min_count=1)
        if not _exceed(table[parts], total).any():
            continue
        found = totals_among(counts, role)
        if (odd := _exceed(table[[one for one in parts if one not in found]], total)).any():
            read = table.loc[odd, [one for one in parts if one not in found]].sum(axis=1)
            shown = listed((repr(Address.of(one).name) for one in whole), 3)
            yield Disagreement(
                f"parts of {role}",
                f"{name}: the {role}s add up to {read.sum():,.0f} cases in months that have "
                f"{total[odd].sum():,.0f} in {shown}, so some seem to hold the cases of others.",
                pd.DataFrame({"read": read, "other": total[odd]}).reset_index().assign(**{role: ""}),
                [_ignoring(source, surplus) for surplus in _subtotals(table[parts], total, whole)],
                f"no {role} holds another's cases",
                "in the total",
                "Or leave subtotals out with `ignore`, or declare them in [[totals]].",
            )


def _named_whole(table: pd.DataFrame) -> list[str]:
    """The largest of the names of totals, unless it lies within a place."""
    named = filter(_is_named_total, table.sum().sort_values(ascending=False).index)
    return [name for name in named if all(map(names_a_total, Address.of(name).parents))][:1]


def _unnamed_whole(table: pd.DataFrame) -> list[str]:
    """The largest few, if month after month the others come to just as much, or to twice or thrice that."""
    table = table[table.sum().sort_values(ascending=False).index]
    sums = table.fillna(0).cumsum(axis=1).to_numpy()
    sums = sums[sums[:, -1] >= 2 * FEWEST_IN_A_SUM]
    if len(sums) < _FEWEST_MONTHS:
        return []
    found = []
    for levels in 2, 3, 4:
        # Each total has two parts at least, on every level below it.
        largest, every = sums[:, : table.shape[1] // (2 * levels - 1)], sums[:, -1:]
        # Many sets could fit by chance, so they must fit more closely than one name.
        room = np.where(np.arange(largest.shape[1]) == 0, 0.02, 0.002) * every
        if (fits := (np.abs(every - levels * largest) <= room).mean(axis=0) >= 1 - MOST_OFF).any():
            found.append(list(table.columns[: fits.argmax() + 1]))
    # Two totals of nearly everything are also half of four levels.
    return min(found, key=len, default=[])


def _exceed(parts: pd.DataFrame, total: pd.Series) -> pd.Series:
    """Marks the months with an excess, if that matters in one or in all together."""
    summed = parts.sum(axis=1)
    excess = (summed - total).clip(lower=0)
    widespread = excess.sum() > max((1 - WHOLE) * total.sum(), FEW_CASES)
    return (excess > 0) & (widespread | is_material(summed, total))


def _ignoring(source: FileSettings, surplus: list[str]) -> Answer:
    names = [Address.of(one).name for one in surplus]
    return Answer({"ignore": [*source.ignore, *names]}, f"{listed(names, 3)} are no series of their own")


def _subtotals(parts: pd.DataFrame, total: pd.Series, whole: list[str]) -> Iterator[list[str]]:
    """Sets of names without which the rest add up to the total."""
    parts, total = parts[total.notna()], total.dropna()

    def close(summed: pd.Series, share: float = 2 * (1 - WHOLE)) -> bool:
        return bool((summed - total).abs().sum() <= share * total[summed.notna()].sum())

    # Subtotals often share a word, such as `Zone`, or the form of a code, and together make the total
    # wherever they are given.
    families = defaultdict(list)
    for name in parts:
        own = Address.of(name).name
        opening = re.sub(r"\d", "0", re.split(r"[^\W\d]", own)[0])
        for word in {opening, re.sub(r"\d", "0", own), *filter(str.isalpha, plain(own).split())}:
            families[word].append(name)
    alike = [own for own in families.values() if own[1:] and close(parts[own].sum(axis=1, min_count=1), 0.02)]
    known = {*parts.columns.intersection(whole), *parts.columns[parts.gt(total + FEW_CASES, axis=0).any()]}
    candidates = [alike, *([own] for own in sorted(alike, key=len)[:2]), []]
    sets = (_within_excess(parts, total, known.union(*own)) for own in candidates)
    for surplus in dict.fromkeys(map(frozenset, sets)):
        if surplus and close(parts.drop(columns=list(surplus)).sum(axis=1)):
            yield [name for name in parts if name in surplus]


def _within_excess(parts: pd.DataFrame, total: pd.Series, surplus: set[str]) -> set[str]:
    """With each further name, from the largest down, that the others can do without in every month."""
    rest = parts.drop(columns=list(surplus)).fillna(0)
    excess = (rest.sum(axis=1) - total).clip(lower=0)
    sizes = rest.sum()
    # Of a subtotal and its only part with cases, the subtotal mostly has the longer name.
    for name in sorted(sizes.index[sizes > 0], key=lambda one: (-sizes[one], -len(one.split()))):
        if (rest[name] - excess).clip(lower=0).sum() <= (1 - WHOLE) * rest[name].sum():
            surplus, excess = surplus | {name}, (excess - rest[name]).clip(lower=0)
    return surplus
