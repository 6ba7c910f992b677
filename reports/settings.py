"""The sections of casecast.toml that say what bulletins hold and who reads them."""

from pydantic import BaseModel, ConfigDict


class Audience(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    to: tuple[str, ...] = ()


class BulletinSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    place: str | None = None
    simulated: bool = False


class BulletinSections(BaseModel):
    bulletin: BulletinSettings = BulletinSettings()
    audiences: tuple[Audience, ...] = ()
