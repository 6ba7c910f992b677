"""Hands mail to the server, and tells apart what surely did not leave from what may have."""

import logging
import re
import smtplib
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal, cast

from reports.errors import ReportError
from reports.mail.login import login_advice, prepare_login
from reports.mail.message import Letter, compose
from reports.mail.settings import TIMEOUT_SECONDS, MailSettings

# A server may scan a message before it answers, and giving up then leaves its fate unknown (RFC 5321).
ACCEPT_TIMEOUT_SECONDS = 600
SLOW_DOWN_SECONDS = 65  # limits count the last minute
# How Exchange and others refuse, for now, a mail that comes too soon after the last ones.
# The codes 4.2.x speak of one recipient's mailbox, which must not hold up the others.
TOO_FAST = re.compile(r"^4\.[34]\.2 |^(?!4\.2\.).*(\brate\b|too many (messages|mails))", re.IGNORECASE)
# What would be said of every further mail too. Exchange refuses a sender's full mailbox, lack of the Send As
# right and spent quota with 554 5.2.x, and bars one who keeps on (5.2.25x). Gmail's quota is 5.4.5.
SENDERS_FAULT = re.compile(r"the sender 5|the message 554 5\.2\.|.* 5\.(2\.25\d|1\.8|4\.5|7\.60)$")
SESSION_OVER = 421, 530, 535  # the server is closing it, or its login has run out
ENHANCED_CODE = re.compile(r"[45]\.\d{1,3}\.\d{1,3}\b")  # RFC 3463
PUBLIC_NAME = re.compile(r"([a-z0-9-]+\.)+(?!(local|localdomain|internal|lan|arpa)$)[a-z]+", re.IGNORECASE)

log = logging.getLogger(__name__)
_last_attempt: dict[tuple[str, int], float] = {}  # by server


class _NotNowError(ReportError):
    """The server asks to be tried later."""


@dataclass(frozen=True)
class Outcome:
    status: Literal["sent", "failed", "unknown", "held"]
    message: str | None = None
    reply: str | None = None  # the server's own words, which often quote an address


class Sender:
    """Keeps one session, since providers limit logins, and stops at a fault that every mail would meet."""

    def __init__(self, mail: MailSettings) -> None:
        self.mail = mail
        self._session = ExitStack()
        self._server: smtplib.SMTP | None = None
        self._outage: Outcome | None = None

    def close(self) -> None:
        self._server = None
        self._session.close()

    def deliver(
        self, letter: Letter, recipient: str, on_handover: Callable[[], None] = lambda: None
    ) -> Outcome:
        """Send one message. `on_handover` is called at the last moment at which it surely has not left."""
        if self._outage:  # trying on would wait for each in turn, or get the account locked
            return self._outage
        content = compose(letter, self.mail, [recipient]).as_bytes()
        try:
            with suppress(_NotNowError):
                return self._attempt(content, recipient, on_handover)
            self.close()
            log.warning("The mail server asks for a slower pace. Waiting %d s.", SLOW_DOWN_SECONDS)
            time.sleep(SLOW_DOWN_SECONDS)
            return self._attempt(content, recipient, on_handover)
        except ReportError as error:
            self._outage = Outcome("failed", str(error))
            return self._outage

    def _attempt(self, content: bytes, recipient: str, on_handover: Callable[[], None]) -> Outcome:
        mail = self.mail
        # Even spacing also holds the limit where each audience is sent by a process of its own.
        early = _last_attempt.get(mail.server, float("-inf")) + mail.seconds_apart - time.monotonic()
        if early > 0:
            time.sleep(early)
        _last_attempt[mail.server] = time.monotonic()
        try:
            server, answer = self._begin()
            refusal = self._refusal("the sender", *answer)
            if refusal := refusal or self._refusal("the recipient", *server.rcpt(recipient)):
                return refusal
        except OSError:
            return Outcome("failed", "The connection broke before the mail was handed over.")
        on_handover()
        return self._hand_over(server, content)

    def _begin(self) -> tuple[smtplib.SMTP, tuple[int, bytes]]:
        """Name the sender, in a new session if the server has ended the last one."""
        if server := self._server:
            with suppress(OSError):
                server.rset()
                code, reply = server.mail(self.mail.sender_address)
                if code not in SESSION_OVER or TOO_FAST.search(reply.decode(errors="replace")):
                    return server, (code, reply)
            self.close()
        self._server = server = self._session.enter_context(session(self.mail))
        return server, server.mail(self.mail.sender_address)

    def _hand_over(self, server: smtplib.SMTP, content: bytes) -> Outcome:
        assert server.sock
        server.sock.settimeout(ACCEPT_TIMEOUT_SECONDS)
        try:
            code, reply = server.data(content)
        except smtplib.SMTPDataError as error:
            code, reply = error.smtp_code, cast(bytes, error.smtp_error)
        except OSError:
            return Outcome("unknown", "The connection broke during the handover; the mail may have left.")
        server.sock.settimeout(TIMEOUT_SECONDS)
        return self._refusal("the message", code, reply) or Outcome("sent")

    def _refusal(self, what: str, code: int, reply: bytes) -> Outcome | None:
        if 200 <= code < 300:
            return None
        words, codes = reply.decode(errors="replace"), _codes(code, reply)
        if 400 <= code < 500 and TOO_FAST.search(words):
            raise _NotNowError(
                "The mail server takes no more mail for now. Lower mail.per_minute, and send again later."
            )
        if not SENDERS_FAULT.match(f"{what} {codes}"):
            return Outcome("failed", f"The mail server refused {what} (code {codes}).", words)
        message = f"The mail server refused the sender (code {codes}), so no further mail was tried."
        self._outage = Outcome("failed", message)
        return Outcome("failed", message, words)


def _codes(code: int, reply: bytes | str) -> str:
    """Such as "554 5.2.2". The rest of a reply may quote an address."""
    enhanced = ENHANCED_CODE.match(reply if isinstance(reply, str) else reply.decode(errors="replace"))
    return f"{code} {enhanced[0]}" if enhanced else str(code)


@contextmanager
def session(mail: MailSettings) -> Iterator[smtplib.SMTP]:
    """A connection, encrypted and logged in as the settings and the environment say."""
    log_in = prepare_login(mail)
    connect = (
        partial(smtplib.SMTP_SSL, context=ssl.create_default_context())
        if mail.security == "tls"
        else smtplib.SMTP
    )
    with _explained(mail):
        server = connect(*mail.server, _greeting(mail), timeout=TIMEOUT_SECONDS)
    with closing(server):
        with _explained(mail):
            if mail.security == "starttls":
                server.starttls(context=ssl.create_default_context())
            server.ehlo_or_helo_if_needed()
            log_in(server)
        yield server
        with suppress(OSError):  # a rude goodbye does not undo a delivery
            server.quit()


def _greeting(mail: MailSettings) -> str:
    """Google's relay refuses the bare address, or made-up name, with which a container would greet it."""
    if mail.greeting:
        return mail.greeting
    name = socket.getfqdn()
    return name if PUBLIC_NAME.fullmatch(name) else mail.sender_domain


@contextmanager
def _explained(mail: MailSettings) -> Iterator[None]:
    """These texts are published, so they never quote the server."""
    try:
        yield
    except OSError as error:
        host, port = mail.server
        kind = _NotNowError if _passes(error) else ReportError
        raise kind(f"The mail server {host}:{port} {_fault(mail, error)}.") from None


def _passes(error: OSError) -> bool:
    return isinstance(error, smtplib.SMTPResponseException) and 400 <= error.smtp_code < 500


def _fault(mail: MailSettings, error: OSError) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return (
                f"has a certificate that cannot be trusted ({error.verify_message}). "
                "For your own certificate authority, name its file in SSL_CERT_FILE"
            )
        case ssl.SSLError():
            return f"did not agree on TLS ({error.reason}). Check mail.security and mail.port"
        case smtplib.SMTPAuthenticationError():
            advice = "It asks to be tried later" if _passes(error) else login_advice(mail)
            return f"refused the login (code {_codes(error.smtp_code, error.smtp_error)}). {advice}"
        case smtplib.SMTPNotSupportedError():
            return f"lacks what the settings ask for: {str(error).rstrip('.')}"
        case smtplib.SMTPResponseException():
            return f"turned the connection down (code {_codes(error.smtp_code, error.smtp_error)})"
        case _:
            return f"could not be reached: {error.strerror or error}"
