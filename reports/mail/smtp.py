"""Hands mail to the server, and tells apart what surely did not leave from what may have."""

import os
import smtplib
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Literal, cast

from reports.errors import ReportError
from reports.mail.message import Letter, compose
from reports.mail.settings import MailSettings

USER_VARIABLE = "CASECAST_SMTP_USER"
PASSWORD_VARIABLE = "CASECAST_SMTP_PASSWORD"
TIMEOUT_SECONDS = 30
# A server may scan a message before it answers, and giving up then leaves its fate unknown (RFC 5321).
ACCEPT_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Outcome:
    status: Literal["sent", "failed", "unknown", "held"]
    message: str | None = None
    reply: str | None = None  # the server's own words, which often quote an address


def deliver(
    mail: MailSettings, letter: Letter, recipient: str, on_handover: Callable[[], None] = lambda: None
) -> Outcome:
    """Send one message. `on_handover` is called at the last moment at which it surely has not left."""
    content = compose(letter, mail, [recipient]).as_bytes()
    with session(mail) as server:
        try:
            if refusal := _offer(server, mail.sender_address, recipient):
                return refusal
        except OSError:
            return Outcome("failed", "The connection broke before the mail was handed over.")
        on_handover()
        return _hand_over(server, content)


def _offer(server: smtplib.SMTP, sender: str, recipient: str) -> Outcome | None:
    return _refusal("the sender", *server.mail(sender)) or _refusal("the recipient", *server.rcpt(recipient))


def _hand_over(server: smtplib.SMTP, content: bytes) -> Outcome:
    assert server.sock
    server.sock.settimeout(ACCEPT_TIMEOUT_SECONDS)
    try:
        code, reply = server.data(content)
    except smtplib.SMTPDataError as error:
        code, reply = error.smtp_code, cast(bytes, error.smtp_error)
    except OSError:
        return Outcome("unknown", "The connection broke during the handover; the mail may have left.")
    server.sock.settimeout(TIMEOUT_SECONDS)
    return _refusal("the message", code, reply) or Outcome("sent")


def _refusal(what: str, code: int, reply: bytes) -> Outcome | None:
    if 200 <= code < 300:
        return None
    return Outcome("failed", f"The mail server refused {what} (code {code}).", reply.decode(errors="replace"))


@contextmanager
def session(mail: MailSettings) -> Iterator[smtplib.SMTP]:
    """A connection, encrypted and logged in as the settings and the environment say."""
    login = _login(mail)
    with _explained(mail):
        server = (
            smtplib.SMTP_SSL(*mail.server, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context())
            if mail.security == "tls"
            else smtplib.SMTP(*mail.server, timeout=TIMEOUT_SECONDS)
        )
    with closing(server):
        with _explained(mail):
            if mail.security == "starttls":
                server.starttls(context=ssl.create_default_context())
            server.ehlo_or_helo_if_needed()
            if login:
                server.login(*login)
        yield server
        with suppress(OSError):  # a rude goodbye does not undo a delivery
            server.quit()


def _login(mail: MailSettings) -> tuple[str, str] | None:
    user, password = os.environ.get(USER_VARIABLE, ""), os.environ.get(PASSWORD_VARIABLE, "")
    if not user and not password:
        return None
    if not (user and password):
        raise ReportError(f"Set both {USER_VARIABLE} and {PASSWORD_VARIABLE}, or neither.")
    if not (user + password).isascii():
        raise ReportError(f"{USER_VARIABLE} and {PASSWORD_VARIABLE} may hold only ASCII characters.")
    if mail.security == "none":
        raise ReportError(
            'With mail.security = "none" the password would travel in clear, so nothing was sent. '
            f'Use "starttls" or "tls", or unset {USER_VARIABLE} and {PASSWORD_VARIABLE}.'
        )
    return user, password


@contextmanager
def _explained(mail: MailSettings) -> Iterator[None]:
    """These texts are published, so they never quote the server."""
    try:
        yield
    except OSError as error:
        host, port = mail.server
        raise ReportError(f"The mail server {host}:{port} {_fault(error)}.") from None


def _fault(error: OSError) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return (
                f"has a certificate that cannot be trusted ({error.verify_message}). "
                "For your own certificate authority, name its file in SSL_CERT_FILE"
            )
        case ssl.SSLError():
            return f"did not agree on TLS ({error.reason}). Check mail.security and mail.port"
        case smtplib.SMTPAuthenticationError():
            return f"refused the login (code {error.smtp_code}). Check {USER_VARIABLE} and its password"
        case smtplib.SMTPNotSupportedError():
            return f"lacks what the settings ask for: {str(error).rstrip('.')}"
        case smtplib.SMTPResponseException():
            return f"turned the connection down (code {error.smtp_code})"
        case _:
            return f"could not be reached: {error.strerror or error}"
