"""Gathers, for each audience, what its earlier bulletins have not told it."""

from dataclasses import replace
from functools import cache, cached_property, partial

from casecast.console import warn
from casecast.editions import last_read
from casecast.operations.alert import contacts
from casecast.operations.holds import for_the_operator
from casecast.runs import Run
from casecast.stages.review import tell_operator
from forecasting.alerts.late import MONTHS_OF_NEWS, LateSignal, arrivals, late_signals, news, still_open
from forecasting.alerts.levels import levels_of
from forecasting.review.urgent import UrgentAlert
from reports.settings import Audience
from warehouse.deliveries.ledger import Mailing
from warehouse.deliveries.readership import Vantage, read_readership, record_bulletin
from warehouse.deliveries.renamings import former_names
from warehouse.results import nowcasts
from warehouse.results.editions import Backlog, Edition, Facts, earlier_versions, read_alerts, read_revisions


class CatchingUp:
    def __init__(self, run: Run, edition: Edition, facts: Facts) -> None:
        self.run, self.edition, self.facts = run, edition, facts
        store = run.workspace.store
        # Audiences mostly stand at the same place, so what is read for one is kept for the next.
        self._snapshot = run.workspace.archive(edition.load).as_loaded
        self._revisions = cache(partial(read_revisions, store, edition))
        self._foreseen = cache(partial(nowcasts.read_issued, store))
        self._late = cache(self._find_late)
        self._long_ago: set[LateSignal] = set()

    def facts_for(self, audience: Audience) -> Facts:
        if self.edition.version is None:
            return self.facts
        store = self.run.workspace.store
        with store.kept_open():
            names = audience.name, *self._former_names.get(audience.name, ())
            readers = read_readership(store, self.edition, *names)
        found, oldest = news(self._late(readers.judged), readers.heard), self.edition.month - MONTHS_OF_NEWS
        late = tuple(one for one in found if one.month >= oldest)
        self._long_ago.update(one for one in found if one.month < oldest)
        backlog = replace(self._correcting, late=late, announced={})
        if readers.last:
            then, foreseen = self._snapshot(*readers.last), self._foreseen(*readers.last, self.edition.load)
            announced = {series: readers.told[series] for series in still_open(readers.heard, then)}
            backlog = replace(
                backlog, announced=announced, then=then.redrawn(), months=readers.months, foreseen=foreseen
            )
        revisions = self._revisions((readers.last or readers.judged).load)
        return replace(self.facts, revisions=revisions, backlog=backlog)

    def tell_of_old_counts(self) -> None:
        """Those that were filled in long afterwards are a matter of the records, and no news to readers."""
        snapshot = self.facts.snapshot
        own = (one for one in self._long_ago if one.series not in snapshot.computed)
        old = sorted(
            UrgentAlert(one.series, one.month, one.cases, "that would have been an alert") for one in own
        )
        if lines := for_the_operator(self.run.workspace, snapshot, old):
            text = "These old counts have been filled in or raised. Readers get no alert of them:\n"
            warn(text := text + "\n".join(f"- {sentence}" for _, sentence in lines))
            if contacts(self.run.workspace.folder):
                tell_operator(self.run, "casecast: old counts have changed", text, text)

    @cached_property
    def _former_names(self) -> dict[str, set[str]]:
        workspace = self.run.workspace
        return former_names(workspace.store, {one.name: one.to for one in workspace.readers(self.edition)})

    @cached_property
    def _correcting(self) -> Backlog:
        """With the last version of this month that anyone may have read, if there is one."""
        workspace, edition = self.run.workspace, self.edition
        if not (last := last_read(workspace, edition, earlier_versions(workspace.store, edition))):
            return Backlog()
        snapshot = self._snapshot(edition.month, last.load).redrawn()
        return Backlog(corrected=snapshot, corrected_alerts=read_alerts(workspace.store, last))

    def written(self, audience: Audience, backlog: Backlog) -> None:
        """`backlog` has the audience's own late signals alone."""
        if self.edition.version is None:
            return
        workspace = self.run.workspace
        mailing = Mailing(self.edition.month, self.edition.version, audience.name)
        handed_over = self.edition.mailable and not (workspace.settings.mail and audience.to)
        record_bulletin(workspace.store, self.run.id, mailing, backlog.late, handed_over=handed_over)

    def _find_late(self, judged: Vantage) -> list[LateSignal]:
        workspace, edition = self.run.workspace, self.edition
        now = workspace.snapshot_of(edition)  # not redrawn, since a move brings no report
        arrived = arrivals(self._snapshot(*judged), now, edition.month - 1)
        if not arrived.fresh.any():
            return []
        return late_signals(arrived, levels_of(now, workspace.settings.signals))
