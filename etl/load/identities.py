"""Which earlier series each name now stands for, so that its forecasts follow it and no other's do."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

import pandas as pd

from forecasting.data.archive import Archive
from forecasting.data.hierarchy import ROLES
from forecasting.data.panel import Series
from forecasting.data.places import Address
from forecasting.data.reports import NEVER
from forecasting.data.snapshot import Identity
from warehouse.archive.datasets import CASES, SERIES, Stored
from warehouse.archive.reading import identities

MONTHS_COMPARED = 12
FEWEST_CHANGED, LEAST_CHANGED_SHARE = 3, 0.01

Members = Mapping[Series, frozenset[str]]


class Former(NamedTuple):
    """The series that there have ever been."""

    by_members: Mapping[str, Identity]
    last_id: int
    next_load: int


def series_table(
    archive: Archive, cases: pd.DataFrame, before: Stored, former: Former, *, regrouped: bool
) -> pd.DataFrame:
    """The rows of SERIES.

    A series is restated if most of its last year changed while it gained or lost a member, names came or
    went, or the sources were `regrouped`. Without such a cause it was only revised. One that gets back the
    members that it once had, as when a merge is taken back, is that series again.
    """
    now, known = _members(archive), identities(before[SERIES])
    then = dict(zip(known, (frozenset(text.split()) for text in before[SERIES]["members"]), strict=True))
    earlier = _predecessors(then, now, before[CASES])
    old_cases = _under_present_names(before[CASES], earlier)
    changed = {new for new, old in earlier.items() if then[old] != now[new]}
    suspects = set(earlier) if earlier and (regrouped or _names_changed(old_cases, cases)) else changed
    restated = _restated(old_cases, cases) & suspects if suspects else set()
    found = {new: known[old] for new, old in earlier.items() if new not in restated}
    in_use, unused = set(found.values()), count(former.last_id + 1)
    texts = {series: " ".join(sorted(members)) for series, members in now.items()}
    for series in (one for one in now if one not in found):
        again = former.by_members.get(texts[series]) if series in changed or series not in earlier else None
        fresh = Identity(next(unused), former.next_load if series in restated else 0)
        # An earlier schema's merged series has the members of the name that it kept.
        was = known[earlier[series]] if series in earlier else None
        found[series] = again if again and again not in in_use and again != was else fresh
        in_use.add(found[series])
    retired = archive.naming.retired(archive.counts.hierarchy, now) < NEVER
    rows = [(*one, *found[one], texts[one], ended) for one, ended in zip(now, retired, strict=True)]
    return pd.DataFrame(rows, columns=SERIES.columns)


def member_digest(given: Series) -> str:
    """Stands for one of a source's own series, whose names are private."""
    code = Address.of(given.region).code
    text = f"⟨{code}⟩\t{given.disease}" if code else f"{given.region}\t{given.disease}"
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()[:12]


def _members(archive: Archive) -> dict[Series, frozenset[str]]:
    """A computed total's differ from its parts'."""
    counts, digests = archive.counts, list(map(member_digest, archive.naming.given))
    return {
        series: frozenset("+" * int(computed) + digests[one] for one in members)
        for series, members, computed in zip(counts.series, counts.members, counts.computed, strict=True)
    }


def _predecessors(then: Members, now: Members, cases: pd.DataFrame) -> dict[Series, Series]:
    """For each series, the earlier one whose members it has, or else whose name. Of several, the largest."""
    holders = defaultdict(list)
    for series, members in now.items():
        for member in members:
            holders[member].append(series)

    def fit(old: Series, new: Series) -> tuple[bool, bool, float]:
        shared = len(then[old] & now[new]) / max(len(then[old] | now[new]), 1)
        return old == new, new not in then and old not in now, shared

    claims = defaultdict(list)
    for old, members in then.items():
        heirs = {old} if now.get(old) == members else {one for member in members for one in holders[member]}
        if heirs := heirs or {old} & now.keys():
            claims[max(sorted(heirs), key=lambda new: fit(old, new))].append(old)
    sizes = cases.groupby(list(ROLES))["cases"].sum().to_dict() if len(claims) < len(then) else {}
    return {
        new: max(olds, key=lambda old: (sizes.get(old, 0), fit(old, new))) for new, olds in claims.items()
    }


def _under_present_names(cases: pd.DataFrame, earlier: Mapping[Series, Series]) -> pd.DataFrame:
    if all(new == old for new, old in earlier.items()):
        return cases
    names = pd.DataFrame(
        [(*old, *new) for new, old in earlier.items()], columns=[*ROLES, "to_region", "to_disease"]
    )
    followed = cases.merge(names).drop(columns=list(ROLES))
    return followed.rename(columns={"to_region": "region", "to_disease": "disease"})


def _names_changed(before: pd.DataFrame, after: pd.DataFrame) -> bool:
    """A name that begins in a new month took nothing from the others' past."""
    past = after[(after["month"] <= before["month"].max()) & (after["cases"] > 0)]
    return any(
        set(before[role].unique()) - set(after[role].unique())
        or set(past[role].unique()) - set(before[role].unique())
        for role in ROLES
    )


def _restated(before: pd.DataFrame, after: pd.DataFrame) -> set[Series]:
    both = before[[*CASES.key, "cases"]].merge(
        after[[*CASES.key, "cases"]], on=CASES.key, suffixes=("_before", "")
    )
    both = both.dropna().sort_values("month").groupby(list(ROLES)).tail(MONTHS_COMPARED)
    both = both[both["cases"] + both["cases_before"] > 0]
    change = (both["cases"] - both["cases_before"]).abs()
    groups = both.assign(change=change, changed=change > 0).groupby(list(ROLES))
    changed = groups["changed"].sum()
    often = (changed >= FEWEST_CHANGED) & (2 * changed > groups.size())
    return set(
        map(
            Series._make,
            changed.index[
                often & (groups["change"].sum() >= LEAST_CHANGED_SHARE * groups["cases_before"].sum())
            ],
        )
    )
