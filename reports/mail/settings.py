"""The section of casecast.toml that names the mail server."""

import re
from email.utils import getaddresses, parseaddr
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator, model_validator

from reports.settings import Line, MailAddress

TIMEOUT_SECONDS = 30
USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}
MICROSOFT_HOSTS = ".office365.com", ".office365.us", ".outlook.com"
MICROSOFT_PER_MINUTE = 28  # it allows 30, and the mailbox may send an alert as well
TOKEN_URLS = {
    "microsoft": "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token",
    "google": "https://oauth2.googleapis.com/token",
}
SCOPES = {"microsoft": "https://outlook.office365.com/.default", "google": "https://mail.google.com/"}


class OAuthSettings(BaseModel):
    """Its secrets are in the environment."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    provider: Literal["microsoft", "google"]
    tenant: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]*$")
    client_id: Line | None = None  # Google takes a service account without one
    token_url: str | None = None
    scope: Line | None = None

    @field_validator("token_url")
    @classmethod
    def _keeps_the_secret(cls, url: str) -> str:
        if not re.fullmatch(r"(https://[\w.-]+|http://(127\.0\.0\.1|localhost))(:\d+)?(/[^\s?#]*)?", url):
            raise ValueError("should be an https address with no password or query")
        return url

    @model_validator(mode="after")
    def _names_the_application(self) -> Self:
        if self.provider == "microsoft" and not (self.client_id and (self.tenant or self.token_url)):
            raise ValueError('provider = "microsoft" needs `tenant` and `client_id`')
        return self

    @property
    def endpoint(self) -> str:
        return self.token_url or TOKEN_URLS[self.provider].format(tenant=self.tenant)

    @property
    def wanted_scope(self) -> str:
        return self.scope or SCOPES[self.provider]


class MailSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    host: str = Field(pattern=r"^[\w.:-]+$")
    port: int | None = Field(default=None, ge=1, le=65535)
    sender: Line  # an address, or `Name <address>`
    security: Literal["starttls", "tls", "none"] = "starttls"
    oauth: OAuthSettings | None = None
    greeting: str | None = Field(default=None, pattern=r"^[A-Za-z0-9.-]+$")  # the name after EHLO
    per_minute: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _keeps_the_token(self) -> Self:
        if self.oauth and self.security == "none":
            raise ValueError('with security = "none" the token of [mail.oauth] would travel in clear')
        return self

    @field_validator("sender")
    @classmethod
    def _is_an_address(cls, sender: str) -> str:
        senders = getaddresses([sender])
        TypeAdapter(MailAddress).validate_python(senders[0][1] if len(senders) == 1 else sender)
        return sender

    @property
    def sender_address(self) -> str:
        return parseaddr(self.sender)[1]

    @property
    def sender_domain(self) -> str:
        return self.sender_address.rpartition("@")[2]

    @property
    def at_microsoft(self) -> bool:
        return self.host.lower().endswith(MICROSOFT_HOSTS) or bool(
            self.oauth and self.oauth.provider == "microsoft"
        )

    @property
    def seconds_apart(self) -> float:
        """The least time between two messages."""
        per_minute = self.per_minute or (MICROSOFT_PER_MINUTE if self.at_microsoft else None)
        return 60 / per_minute if per_minute else 0

    @property
    def server(self) -> tuple[str, int]:
        return self.host, self.port or USUAL_PORTS[self.security]


class MailSections(BaseModel):
    mail: MailSettings | None = None
