"""editor.toml: what the department's epidemiologist adds to a month's bulletins, or takes out."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

from forecasting.data.hierarchy import ROLES, Hierarchy
from reports.errors import ReportError
from reports.settings import Audience, Entry, Line

FILE_NAME = "editor.toml"

Topic = Literal[
    "disruption",
    "late",
    "masked",
    "continuing",
    "known",
    "ended",
    "unreported",
    "raised",
    "outlook",
    "signals",
    "totals",
    "accuracy",
]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


class Comment(Entry):
    text: Text
    author: Line | None = None


class Edit(Entry):
    disease: str | None = None
    region: str | None = None
    topic: Topic | None = None
    text: Text | None = None
    dismiss: bool = False

    @model_validator(mode="after")
    def _one_subject_and_one_change(self) -> Self:
        if (self.disease is None) == (self.topic is None) or (self.region and self.topic):
            raise ValueError("name the message either by disease, and region if you like, or by topic")
        if (self.text is not None) == self.dismiss:
            raise ValueError("give either text or dismiss = true")
        return self


class EditorFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    comments: tuple[Comment, ...] = ()
    messages: tuple[Edit, ...] = ()

    def for_names(self, hierarchy: Hierarchy) -> "EditorFile":
        """With regions and diseases in the data's own spelling."""

        def spelt(edit: Edit) -> Edit:
            found = {
                role: hierarchy.names(role).find(name) for role in ROLES if (name := getattr(edit, role))
            }
            return edit.model_copy(
                update={role: names[0] for role, names in found.items() if len(names) == 1}
            )

        return self.model_copy(update={"messages": tuple(map(spelt, self.messages))})

    def check(self, readers: tuple[Audience, ...], regions: set[str], diseases: set[str]) -> None:
        """Free text cannot be filtered, so it must say who reads it wherever audiences see different data."""
        known = {
            "audience": {name for a in readers for name in a.names},
            "region": regions,
            "disease": diseases,
        }
        views = {
            (frozenset(a.regions or regions), frozenset(a.diseases or diseases), a.internal) for a in readers
        }
        entries: list[Comment | Edit] = [*self.comments, *self.messages]
        for entry in entries:
            named = [("audience", name) for name in entry.audiences or ()]
            if isinstance(entry, Edit):
                named += [("region", entry.region or ""), ("disease", entry.disease or "")]
            for kind, name in named:
                if name and name not in known[kind]:
                    raise ReportError(f"{FILE_NAME}: there is no {kind} named {name!r}.")
            one_series = isinstance(entry, Edit) and entry.disease and (entry.region or len(regions) == 1)
            if entry.text and not entry.audiences and len(views) > 1 and not one_series:
                raise ReportError(
                    f"{FILE_NAME}: audiences see different data, so say who may read {entry.text[:30]!r}, "
                    f'as in audiences = ["{readers[0].name}"].'
                )

    def meant_for(self, audience: Audience) -> "EditorFile":
        return EditorFile(
            comments=tuple(comment for comment in self.comments if comment.reaches(audience)),
            messages=tuple(edit for edit in self.messages if edit.reaches(audience)),
        )
