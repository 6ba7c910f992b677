"""Puts a mail together."""

from collections.abc import Sequence
from dataclasses import dataclass
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid
from pathlib import Path

from reports.mail.settings import MailSettings

# Python's own table lacks workbooks, and Windows may call a CSV one.
MEDIA_TYPES = {
    ".pdf": "application/pdf",
    ".csv": "text/csv",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


@dataclass(frozen=True)
class Letter:
    subject: str
    text: str
    html: str | None = None
    attachments: tuple[Path, ...] = ()


def compose(letter: Letter, mail: MailSettings | None, recipients: Sequence[str]) -> EmailMessage:
    # Seven-bit bodies pass every server unchanged.
    message = EmailMessage(policy=SMTP.clone(cte_type="7bit"))
    message["Subject"] = " ".join(letter.subject.split())
    message["Date"] = formatdate(localtime=True)
    if mail:
        message["From"] = mail.sender
        message["Message-ID"] = make_msgid(domain=mail.sender_domain)
    if recipients:
        message["To"] = ", ".join(recipients)
    message["Auto-Submitted"] = "auto-generated"  # no out-of-office replies (RFC 3834)
    message.set_content(letter.text)
    if letter.html:
        message.add_alternative(letter.html, subtype="html")
    for path in letter.attachments:
        maintype, subtype = MEDIA_TYPES[path.suffix].split("/")
        parameters = {"charset": "utf-8"} if maintype == "text" else {}
        message.add_attachment(path.read_bytes(), maintype, subtype, filename=path.name, params=parameters)
    return message
