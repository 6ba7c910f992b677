"""The section of casecast.toml that names the mail server."""

from pydantic import BaseModel


class MailSections(BaseModel):
    pass
