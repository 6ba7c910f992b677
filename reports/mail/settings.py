"""The section of casecast.toml that names the mail server."""

from email.utils import getaddresses, parseaddr
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator

from reports.settings import Line, MailAddress

USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}


class MailSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    host: str = Field(pattern=r"^[\w.:-]+$")
    port: int | None = Field(default=None, ge=1, le=65535)
    sender: Line  # an address, or `Name <address>`
    security: Literal["starttls", "tls", "none"] = "starttls"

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
    def server(self) -> tuple[str, int]:
        return self.host, self.port or USUAL_PORTS[self.security]


class MailSections(BaseModel):
    mail: MailSettings | None = None
