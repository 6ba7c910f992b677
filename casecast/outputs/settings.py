"""[[outputs]] in casecast.toml."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, field_validator, model_validator

from etl.services.service import BaseUrl, KeyVariable, is_uid
from forecasting.data.interpretation import Name, Section
from reports.settings import Line


def _uid(text: str) -> str:
    if not is_uid(text):
        raise ValueError(f"should be a data element's ID, of 11 letters and digits, not {text!r}")
    return text


Element = Annotated[str, AfterValidator(_uid)]


class Elements(Section):
    """The data elements for one disease."""

    median: Element | None = None
    lower80: Element | None = None
    upper80: Element | None = None
    level: Element | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("name at least one of median, lower80, upper80 and level")
        return self


class Dhis2Output(Section):
    to: Literal["dhis2"]
    name: Line = "dhis2"
    internal: bool = False
    base_url: BaseUrl
    key_env: KeyVariable = "CASECAST_DHIS2_TOKEN"
    elements: dict[Name, Elements] = Field(min_length=1)  # by disease
    each: Name | None = None  # a level of place; by default the smallest places that have a code
    codes: Literal["uid", "code"] | None = None  # what DHIS2 calls the regions' codes

    @property
    def server(self) -> str:
        return self.base_url.rstrip("/")

    @property
    def written(self) -> list[str]:
        return [element for own in self.elements.values() for _, element in own if element]


class FolderOutput(Section):
    to: Literal["folder"]
    name: Line = "folder"
    internal: bool = False
    path: str = Field(min_length=1)

    @field_validator("path")
    @classmethod
    def _not_of_windows(cls, path: str) -> str:
        if "\\" in path:
            raise ValueError("give the folder as this machine has it mounted, such as /mnt/share/casecast")
        return path


Output = Dhis2Output | FolderOutput


def _as_its_class(entry: object) -> object:
    if not isinstance(entry, dict):
        return entry
    if entry.get("to") not in ("dhis2", "folder"):
        raise ValueError('`to` should be "dhis2" or "folder"')
    return (Dhis2Output if entry["to"] == "dhis2" else FolderOutput).model_validate(entry)


class OutputSections(BaseModel):
    outputs: tuple[Annotated[Output, BeforeValidator(_as_its_class)], ...] = ()

    @field_validator("outputs")
    @classmethod
    def _distinct_outputs(cls, outputs: tuple[Output, ...]) -> tuple[Output, ...]:
        servers = [one for one in outputs if isinstance(one, Dhis2Output)]
        if name := _repeated(one.name.casefold() for one in outputs):
            raise ValueError(f"two are named {name!r}; give each a `name` of its own")
        if element := _repeated(f"{own} of {one.server}" for one in servers for own in one.written):
            raise ValueError(f"the data element {element} is named twice")
        return outputs


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, times in Counter(names).items() if times > 1), None)
