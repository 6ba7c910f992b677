"""The sections of casecast.toml that say what bulletins hold and who reads them."""

import hashlib
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, field_validator

from forecasting.data.diseases import recognise
from forecasting.data.hierarchy import Hierarchy
from forecasting.data.names import means, mentions

LanguageCode = Literal["en", "es", "fr", "pt", "zh"]
Reason = Literal["sensitive", "unrecognised"]


def _one_line(text: str) -> str:
    if not text.strip() or len(text.splitlines()) > 1 or re.search(r"[\x00-\x1f]", text):
        raise ValueError("should be one line of text")
    return text.strip()


def _mail_address(text: str) -> str:
    if not re.fullmatch(r"[\w+'=&#-]+(\.[\w+'=&#-]+)*@[\w-]+(\.[\w-]+)*", text, re.ASCII):
        raise ValueError(f"{text!r} is not one plain mail address, such as surveillance@example.org")
    return text


Line = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
MailAddress = Annotated[str, AfterValidator(_mail_address)]


class Audience(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Line
    to: tuple[MailAddress, ...] = ()
    needs_approval: bool = False  # held until `casecast approve`
    internal: bool = False  # sees the small counts of sensitive diseases
    regions: tuple[str, ...] | None = None  # None is every region
    diseases: tuple[str, ...] | None = None
    language: LanguageCode | None = None  # None is the language in [bulletin]
    place: Line | None = None
    pinned: tuple[str, ...] = ()
    each: Line | None = None  # a level, for each of whose places there is a bulletin

    @field_validator("regions", "diseases")
    @classmethod
    def _not_empty(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names == ():
            raise ValueError("name at least one, or leave the setting out to include all")
        return names

    def sees(self, series: tuple[str, str]) -> bool:
        region, disease = series
        return self.sees_region(region) and (self.diseases is None or disease in self.diseases)

    def sees_region(self, region: str) -> bool:
        return self.regions is None or region in self.regions

    @property
    def names(self) -> set[str]:
        """Those by which the command and the editor's file may call it."""
        return {self.name}

    @property
    def restricted(self) -> bool:
        return bool(self.regions or self.diseases)

    @property
    def slug(self) -> str:
        """The name as part of a file name. A digest tells apart names that lose characters."""
        plain = self.name.casefold().replace(" ", "-")
        safe = "-".join(re.findall(r"\w+", plain))[:40]
        if safe == plain:
            return safe
        return f"{safe}-{hashlib.sha256(self.name.encode()).hexdigest()[:6]}".lstrip("-")


class Entry(BaseModel):
    """Text of the department's own, for some audiences or for all."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    audiences: tuple[str, ...] | None = Field(None, min_length=1)
    language: LanguageCode | None = None

    def reaches(self, audience: Audience) -> bool:
        named = self.audiences is None or not audience.names.isdisjoint(self.audiences)
        return named and self.language in (None, audience.language)


class Action(Entry):
    """The department's standing advice for a disease at a level, or above it."""

    disease: Line
    level: Literal["raised", "alert", "epidemic"] = "alert"
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]

    def is_for(self, disease: str) -> bool:
        return means(self.disease, disease)


class Sensitivity(BaseModel):
    """The settings that say which diseases have their small counts masked."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    sensitive: tuple[Line, ...] | None = None  # None leaves it to the vocabulary
    also_sensitive: tuple[Line, ...] = ()
    not_sensitive: tuple[Line, ...] = ()
    names: dict[LanguageCode, dict[str, Line]] = {}

    def why_masked(self, disease: str) -> Reason | None:
        """By its own name and those under which it is printed, such as HIV for a code."""
        names = [disease, *(own[disease] for own in self.names.values() if disease in own)]
        if any(
            mentions(one, name) for one in (*(self.sensitive or ()), *self.also_sensitive) for name in names
        ):
            return "sensitive"
        if self.sensitive is not None:
            return None
        if known := [one for one in map(recognise, names) if one]:
            return "sensitive" if any(one.sensitive for one in known) else None
        # Here * is no wildcard: a name that is pasted with its footnote's star must not unmask others.
        cleared = any(one == disease or means(one.replace("*", ""), disease) for one in self.not_sensitive)
        return None if cleared else "unrecognised"


class BulletinSettings(Sensitivity):
    place: Line | None = None
    publisher: Line | None = None
    logo: Line | None = None  # a path from the workspace
    language: LanguageCode = "en"
    simulated: bool = False
    pinned: tuple[str, ...] = ()
    panels: int = Field(12, ge=0, le=100)
    groups: dict[Line, Annotated[tuple[Line, ...], Field(min_length=1)]] = Field({}, max_length=8)
    find_totals: bool = True

    def for_names(self, hierarchy: Hierarchy) -> "BulletinSettings":
        """With regions and diseases in the data's own spelling."""
        diseases, regions = hierarchy.names("disease"), hierarchy.names("region")

        def meant(name: str) -> str:
            found = diseases.find(name) or regions.find(name)
            return found[0] if len(found) == 1 else name

        names = {
            code: {meant(name): shown for name, shown in own.items()} | own
            for code, own in self.names.items()
        }
        groups = {group: diseases.spelt(own) for group, own in self.groups.items()}
        return self.model_copy(
            update={"pinned": diseases.spelt(self.pinned), "groups": groups, "names": names}
        )

    def masked_for(self, audience: Audience) -> Sensitivity:
        if audience.internal:
            return Sensitivity(sensitive=())
        return Sensitivity(**self.model_dump(include=set(Sensitivity.model_fields)))


class BulletinSections(BaseModel):
    bulletin: BulletinSettings = BulletinSettings()
    audiences: tuple[Audience, ...] = ()
    actions: tuple[Action, ...] = ()

    @field_validator("audiences")
    @classmethod
    def _distinct(cls, audiences: tuple[Audience, ...]) -> tuple[Audience, ...]:
        slugs = [audience.slug for audience in audiences]
        for position, audience in enumerate(audiences):
            if audience.slug in slugs[:position]:
                raise ValueError(f"two audiences are named {audience.name!r}; give each a name of its own")
        return audiences

    @property
    def readers(self) -> tuple[Audience, ...]:
        """The audiences as they are set, each with its language. With none set, one that sees everything."""
        return tuple(
            audience.model_copy(update={"language": audience.language or self.bulletin.language})
            for audience in self.audiences or (Audience(name="bulletin"),)
        )
