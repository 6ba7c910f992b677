"""The sections of casecast.toml that say where data comes from."""

from pydantic import BaseModel


class DataSections(BaseModel):
    pass
