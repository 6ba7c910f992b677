"""The part of an edition's facts that an audience may see."""

from dataclasses import replace

import pandas as pd

from forecasting.data.panel import Series
from forecasting.data.snapshot import Snapshot
from reports.masking.results import MaskedFacts, among, masked
from reports.settings import Audience, BulletinSettings
from warehouse.results.editions import Facts


def seen_by(whole: Facts, audience: Audience, settings: BulletinSettings) -> MaskedFacts:
    """The only filter between an audience and others' data: a bulletin is made from its result."""
    facts = masked(needed_for(whole, audience), settings.masked_for(audience), internal=audience.internal)
    snapshot, backlog = _part(facts.snapshot, audience), facts.backlog
    then, corrected = (one and _part(one, audience) for one in (backlog.then, backlog.corrected))
    backlog = replace(backlog, then=then, corrected=corrected)
    credited = facts.sources["source"].isin(set().union(*(lineage.sources for lineage in snapshot.lineage)))
    sources = facts.sources.assign(credited=credited)
    # A source that has never loaded belongs to no region, so only those who see everything hear of it.
    if audience.restricted:
        sources = sources[credited]
    return replace(facts, snapshot=snapshot, backlog=backlog, sources=sources)


def needed_for(whole: Facts, audience: Audience) -> Facts:
    """All that `seen_by` reads: the audience's rows, and for masking also the counts that its totals hold."""
    if not audience.restricted:
        return whole

    def visible(frame: pd.DataFrame) -> pd.DataFrame:
        for role, names in ("region", audience.regions), ("disease", audience.diseases):
            if names and role in frame:
                frame = frame[frame[role].isin(names)]
        return frame

    frames = {name: visible(frame) for name, frame in vars(whole).items() if isinstance(frame, pd.DataFrame)}
    late, then, foreseen = whole.backlog.late, whole.backlog.then, whole.backlog.foreseen
    backlog = replace(
        whole.backlog,
        late=tuple(one for one in late if audience.sees(one.series)),
        then=then and _with_parts(then, audience),
        corrected=whole.backlog.corrected and _with_parts(whole.backlog.corrected, audience),
        foreseen={series: months for series, months in foreseen.items() if audience.sees(series)},
    )
    snapshot = _with_parts(whole.snapshot, audience)
    frames["groups"] = whole.groups[among(whole.groups, snapshot.rows)]
    return replace(whole, **frames, snapshot=snapshot, backlog=backlog)


def _with_parts(snapshot: Snapshot, audience: Audience) -> Snapshot:
    kept, added = set[Series](), set(filter(audience.sees, snapshot.panel.series))
    while added:
        kept |= added
        added = set().union(*map(snapshot.hierarchy.ever_within, added)) - kept
    return snapshot.only(kept & snapshot.rows.keys())


def _part(snapshot: Snapshot, audience: Audience) -> Snapshot:
    seen = list(filter(audience.sees, snapshot.panel.series))
    return snapshot if len(seen) == len(snapshot.panel.series) else snapshot.only(seen)
