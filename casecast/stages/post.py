"""One audience's bulletin on its way. Nothing here prints an address, since logs are widely read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from casecast.console import say, warn
from casecast.losses import receipts_file
from casecast.runs import Run
from casecast.stages.bulletins import Bulletin
from reports.mail import smtp
from reports.mail.message import Letter, compose
from reports.settings import Audience
from warehouse.deliveries import ledger
from warehouse.deliveries.ledger import Mailing
from warehouse.deliveries.receipts import leave_receipt
from warehouse.drafts import write_whole

IN_FLIGHT = "The run stopped during the handover; the mail may have left."


@dataclass(frozen=True)
class Post:
    run: Run
    mailing: Mailing
    audience: Audience
    bulletin: Bulletin
    so_far: Sequence[ledger.Delivery]  # the audience's deliveries of the month so far
    sender: smtp.Sender | None  # None without [mail]

    def send(self, mail_correction: bool) -> None:
        if not self.sender or not self.audience.to:
            self._write_file()
        elif due := self._still_due(mail_correction):
            self.send_to(due)

    def send_to(self, addresses: list[str]) -> None:
        store = self.run.workspace.store
        if self.audience.needs_approval and not ledger.is_approved(store, self.mailing, self.bulletin.digest):
            self._hold(addresses)
            return
        outcomes = [self._deliver(address) for address in addresses]
        for (status, reason), count in Counter((o.status, o.message) for o in outcomes).items():
            if status == "sent":
                say(f"{self._heading}: sent to {count} recipient(s).")
            else:
                self.run.problem(
                    f"{self._heading}, {count} recipient(s): {reason} "
                    f"See `casecast status` for {self.mailing.month}."
                )

    @property
    def _heading(self) -> str:
        return f"Mail to {self.audience.name}"

    @property
    def _letter(self) -> Letter:
        bulletin = self.bulletin
        return Letter(bulletin.subject, bulletin.text, bulletin.html, bulletin.attachments)

    def _write_file(self) -> None:
        mail = self.run.workspace.settings.mail
        message = compose(self._letter, mail, self.audience.to)
        message["X-Unsent"] = "1"  # mail programs open it as a draft
        path = self.bulletin.pdf.with_suffix(".eml")
        write_whole(path, message.as_bytes())
        cause = "No recipients are" if mail else "No mail server is"
        say(f"{cause} set, so the mail was not sent but written to {path}")

    def _still_due(self, mail_correction: bool) -> list[str]:
        addresses = {address.lower(): address for address in self.audience.to}
        had = {d.address: d for d in self.so_far if d.may_have_left and d.address in addresses}
        current = {address: d for address, d in had.items() if d.version == self.mailing.version}
        statuses = Counter(delivery.status for delivery in current.values())
        if statuses["sent"]:
            say(f"{self._heading}: {statuses['sent']} recipient(s) had it already.")
        if statuses["unknown"]:
            warn(
                f"{self._heading}: it is unknown whether {statuses['unknown']} mail(s) left, so they are not "
                "sent again. `casecast status` names them."
            )
        served = current if mail_correction else had
        if earlier := len(served) - len(current):
            say(
                f"{self._heading}: {earlier} recipient(s) had an earlier version. "
                f"`casecast send --mail-correction` mails them version {self.mailing.version}."
            )
        return [address for key, address in addresses.items() if key not in served]

    def _hold(self, addresses: list[str]) -> None:
        known = {d.address for d in self.so_far if d.version == self.mailing.version}
        for address in addresses:
            if address.lower() not in known:
                self._record(address, smtp.Outcome("held", "The bulletin waits for approval."))
        say(f"{self._heading}: held. Read {self.bulletin.pdf}, then run `casecast approve`.")

    def _deliver(self, address: str) -> smtp.Outcome:
        assert self.sender
        # Written before the message leaves, so that a crash can lose the answer but not the attempt.
        in_flight = partial(self._record, address, smtp.Outcome("unknown", IN_FLIGHT))
        outcome = self.sender.deliver(self._letter, address, in_flight)
        self._record(address, outcome)
        return outcome

    def _record(self, address: str, outcome: smtp.Outcome) -> None:
        workspace = self.run.workspace
        receipt = ledger.record(workspace.store, self.run.id, self.mailing, address, **vars(outcome))
        if outcome.status != "held":
            try:
                leave_receipt(receipts_file(workspace), receipt)
            except OSError as error:  # the ledger has it, so the mail need not wait
                warn(f"{self._heading}: no receipt could be left beside the bulletins: {error}")
