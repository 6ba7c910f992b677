"""The send stage: each recipient gets each bulletin once."""

from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext

from casecast.console import say, warn
from casecast.editions import find_edition
from casecast.errors import CommandError, UsageError
from casecast.runs import Run
from casecast.stages.bulletins import chosen_audiences, written_bulletin
from casecast.stages.post import Post
from casecast.workspace import Workspace
from reports.mail import smtp
from reports.settings import Audience
from warehouse.deliveries import ledger, renamings
from warehouse.deliveries.ledger import Mailing
from warehouse.results.editions import Edition


def send(run: Run, month: str | None, audience: str | None = None, *, mail_correction: bool = False) -> None:
    workspace = run.workspace
    with workspace.store.kept_open():
        edition = find_edition(workspace, month)
        readers = chosen_audiences(workspace, edition, audience)
    if obstacle := _obstacle(workspace, edition, mail_correction):
        say(f"Nothing is mailed: {obstacle}")
        return
    for post in _posts(run, edition, readers):
        post.send(mail_correction)


def approve(run: Run, month: str | None, audience: str | None, *, mail_correction: bool = False) -> None:
    """Approve the bulletins as they are written now, and mail them."""
    workspace = run.workspace
    edition = find_edition(workspace, month)
    readers = [one for one in chosen_audiences(workspace, edition, audience) if one.needs_approval]
    if not readers:
        raise UsageError("There is nothing to approve: `needs_approval` is not set in [[audiences]].")
    obstacle = _obstacle(workspace, edition, mail_correction)
    # The correction of an earlier month is not mailed, but the outputs wait for its approval.
    if obstacle and not (edition.version and workspace.settings.outputs):
        raise CommandError(f"Nothing is mailed: {obstacle}")
    for post in _posts(run, edition, readers):
        ledger.approve(workspace.store, run.id, post.mailing, post.bulletin.digest)
        say(f"Approved: {post.bulletin.pdf}")
        if not obstacle:
            post.send(mail_correction)
    if obstacle:
        say(f"Nothing is mailed: {obstacle}")


def resend(run: Run, address: str, audience: str | None) -> None:
    """Mail the newest bulletin to one recipient, whatever the ledger says of earlier attempts."""
    workspace = run.workspace
    edition = find_edition(workspace, None)
    chosen = chosen_audiences(workspace, edition, audience)
    readers = [r for r in chosen if address.lower() in map(str.lower, r.to)]
    if not readers or not workspace.settings.mail:
        raise UsageError("`resend` needs [mail], and an address that is in an audience's `to`.")
    if obstacle := _obstacle(workspace, edition, mail_correction=False):
        raise CommandError(f"Nothing is mailed: {obstacle}")
    for post in _posts(run, edition, readers):
        post.send_to([address])


def check_mail(workspace: Workspace) -> str:
    mail = workspace.settings.mail
    if not (mail and workspace.settings.schedule.operator):
        lacking = "`operator` in [schedule]" if mail else "[mail], and `operator` in [schedule]"
        warn(f"Nobody is told when a month is held or a run fails. Set {lacking}.")
    if not mail:
        return "no [mail] is set, so bulletins are written as .eml files and not sent"
    with smtp.session(mail):
        return f"{mail.host}:{mail.server[1]} accepts the connection (security: {mail.security})"


def _obstacle(workspace: Workspace, edition: Edition, mail_correction: bool) -> str | None:
    if not edition.newest:
        return f"{edition.month} is not the newest month."
    if not edition.mailable:
        return f"{edition.month} has not been issued; `casecast forecast` does that."
    mailed = ledger.last_mailed_month(workspace.store)
    if mailed and mailed > edition.month and not mail_correction:
        return (
            f"the cases now end in {edition.month}, but the bulletin for {mailed} has gone out. "
            "Add --mail-correction to mail the earlier month."
        )
    return None


def _posts(run: Run, edition: Edition, audiences: Sequence[Audience]) -> Iterator[Post]:
    assert edition.version
    workspace, mail = run.workspace, run.workspace.settings.mail
    lists = {reader.name: reader.to for reader in workspace.readers(edition)}
    so_far = renamings.deliveries(workspace.store, edition.month, lists)
    with closing(smtp.Sender(mail)) if mail else nullcontext() as sender:
        for audience in audiences:
            name, month = audience.name, edition.month
            if bulletin := written_bulletin(workspace, edition, audience):
                own = [delivery for delivery in so_far if delivery.audience == name]
                yield Post(run, Mailing(month, edition.version, name), audience, bulletin, own, sender)
            else:
                run.problem(f"Mail to {name}: no bulletin is written for {month}. Run `casecast report`.")
