"""Brings a DHIS2 server up to an issued month. Only what differs from what it holds is sent."""

import numpy as np
import pandas as pd

from casecast.console import warn
from casecast.errors import CommandError
from casecast.outputs.dhis2_values import Addressing
from casecast.outputs.settings import Dhis2Output
from etl.services.dhis2 import check_calendar, signed_in
from etl.services.dhis2_import import DataValues, Summary
from forecasting.data.names import listed
from forecasting.data.snapshot import Snapshot
from reports.outputs.tables import Tables
from warehouse.deliveries import dhis2_values
from warehouse.store import Store

UNEXPLAINED = "It ignored them without a reason. If they are zeros, let the data elements store zero values."


def write(output: Dhis2Output, store: Store, snapshot: Snapshot, tables: Tables) -> str:
    """Returns what was done. Raises CommandError if anything is left undone."""
    addressing = _addressing(output, snapshot)
    transfer = Transfer(output, _server(output), store, snapshot.month, addressing.values(tables))
    written, deleted = transfer.run()
    faults = list(addressing.faults())
    if left := len(transfer.to_write) + len(transfer.to_delete):
        faults += [f"{left:,} value(s) did not reach DHIS2.", *(transfer.reasons.values() or [UNEXPLAINED])]
    if faults:
        raise CommandError(" ".join(faults))
    there = len(transfer.wanted) - written
    return f"{written:,} value(s) written, {deleted:,} deleted, {there:,} already there"


def try_out(output: Dhis2Output, snapshot: Snapshot) -> str:
    """A dry run, of which the server stores nothing."""
    addressing = _addressing(output, snapshot)
    server, values = _server(output), addressing.trial_values(snapshot.active, snapshot.month)
    summaries = (server.send(batch, dry_run=True) for batch in server.batches(values))
    reasons = {code: reason for one in summaries for code, reason in one.reasons.items()}
    if faults := [*addressing.faults(), *reasons.values()]:
        raise CommandError(" ".join(faults))
    units = len(values.index.unique("unit"))
    return f"{server.client.host} accepts a dry run of {len(values):,} values for {units:,} org unit(s)"


def _addressing(output: Dhis2Output, snapshot: Snapshot) -> Addressing:
    addressing = Addressing(output, snapshot.hierarchy)
    if lacking := addressing.without_code({one.region for one in snapshot.active}):
        warn(f"Output {output.name}: these regions have no code, and are left out: {listed(lacking)}.")
    return addressing


def _server(output: Dhis2Output) -> DataValues:
    check_calendar(client := signed_in(output.base_url, output.key_env))
    return DataValues(client, output.codes)


class Transfer:
    """One month's values on their way. The store knows at every moment what the server may hold."""

    def __init__(
        self, output: Dhis2Output, server: DataValues, store: Store, origin: pd.Period, values: pd.Series
    ) -> None:
        self.output, self.server, self.store, self.origin = output, server, store, origin
        held = dhis2_values.read(store, output.server, origin)
        # A correction of an earlier month must not undo the forecasts of a later one.
        later = held["origin"][held["origin"] > origin]
        last = later.min() if len(later) else pd.Period("9999-12", "M")
        self.wanted = values[values.index.get_level_values("month") <= last]
        months = held.index.get_level_values("month")
        ours = held.index.isin(output.written, "element") & (held["origin"] <= origin) & (months <= last)
        # An earlier issue's forecast of this month stays, to be seen beside the count.
        held = held[
            (ours & ((months > origin) | (held["origin"] == origin))) | held.index.isin(self.wanted.index)
        ]
        self.held = held.reindex(self.wanted.index.append(held.index.difference(self.wanted.index)))
        self.held = self.held.assign(origin=origin, in_doubt=self.held["in_doubt"].eq(True))
        self.reasons: dict[str, str] = {}

    @property
    def to_write(self) -> pd.Series:
        held = self.held.iloc[: len(self.wanted)]
        return self.wanted[(held["value"] != self.wanted.to_numpy()).to_numpy() | held["in_doubt"].to_numpy()]

    @property
    def to_delete(self) -> pd.Series:
        """Those that are now masked, withheld or gone."""
        held = self.held.iloc[len(self.wanted) :]
        return held["value"][held["value"].notna() | held["in_doubt"]].fillna(1)

    def run(self) -> tuple[int, int]:
        """Returns how many values it tried to write, and to delete."""
        dhis2_values.save(self.store, self.output.server, self.held)
        for batch in self.server.batches(self.held["value"][self.held["in_doubt"]]):
            self._look_up(batch)
        to_write, to_delete = self.to_write, self.to_delete
        for values, delete in (to_delete, True), (to_write, False):
            for batch in self.server.batches(values):
                self._send(batch, delete=delete)
        return len(to_write), len(to_delete)

    def _send(self, batch: pd.Series, *, delete: bool) -> None:
        before, after = self.held.loc[batch.index], batch * (np.nan if delete else 1)
        # Noted before the batch leaves, so that a crash can lose the answer but not the attempt.
        self._note(before["value"], in_doubt=True)
        summary = self.server.send(batch, delete=delete)
        self.reasons |= summary.reasons
        if (taken := _taken(summary, len(batch))) is not None:
            self._note(after.where(taken, before["value"]), in_doubt=before["in_doubt"] & ~taken)
            if len(zeros := after[taken & (after == 0)]):  # which a server may count, and yet drop
                self._look_up(zeros)
        elif not self._look_up(batch) and not summary.reasons:
            # A server passes over what it has already, and by default over a zero.
            self._note(after.where(after != 0, before["value"]), in_doubt=after == 0)

    def _look_up(self, batch: pd.Series) -> bool:
        """Ask the server what it holds. False if it does not say."""
        if (found := self.server.read(batch)) is not None:
            self._note(found, in_doubt=False)
        return found is not None

    def _note(self, values: pd.Series, *, in_doubt: bool | pd.Series) -> None:
        rows = pd.DataFrame({"value": values, "origin": self.origin, "in_doubt": in_doubt})
        dhis2_values.save(self.store, self.output.server, rows)
        self.held.loc[rows.index] = rows


def _taken(summary: Summary, sent: int) -> np.ndarray | None:
    """Which of the values the server took; None if the summary does not add up."""
    taken = ~np.isin(np.arange(sent), list(summary.refused))
    if summary.taken == taken.sum() and (summary.refused or not summary.reasons):
        return taken
    return np.zeros(sent, bool) if summary.reasons and not summary.taken else None
