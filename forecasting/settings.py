"""The sections of casecast.toml that say what is forecast, and how."""

import re
import sys
from difflib import get_close_matches
from functools import cached_property
from inspect import isabstract
from pkgutil import resolve_name
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from forecasting.data.hierarchy import Hierarchy
from forecasting.data.interpretation import Disruption
from forecasting.models.base import BASELINE, ENSEMBLE, LocalModel, Model, PooledModel, Submitted, Unavailable
from forecasting.models.registry import MODELS
from forecasting.paths.seasons import SeasonStart

MAX_HORIZON = 36

ModelNames = Annotated[tuple[str, ...], Field(min_length=1)]


class ForecastSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    horizon: int = Field(12, ge=1, le=MAX_HORIZON, strict=True)
    models: ModelNames = ("neural_pooled", "seasonal_pooled")
    by_disease: dict[str, ModelNames] = {}
    compare: tuple[str, ...] = ()
    workers: int | None = Field(None, ge=1, strict=True)
    dask_scheduler: str | None = None

    def members(self, disease: str) -> tuple[str, ...]:
        """The ensemble's members. A list that names only the ensemble means the default ones."""
        listed = dict.fromkeys(name for name in self.by_disease.get(disease, self.models) if name != ENSEMBLE)
        return tuple(listed) or ForecastSettings().models

    def fitted(self, disease: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys((BASELINE, *self.members(disease), *self.compare, ENSEMBLE)))


class ForecastSections(BaseModel):
    forecast: ForecastSettings = ForecastSettings()
    models: dict[str, dict[str, Any]] = {}
    disruptions: tuple[Disruption, ...] = ()
    seasons: dict[str, SeasonStart] = {}

    @property
    def submitted(self) -> tuple[str, ...]:
        """The names of the sources of someone else's forecasts."""
        return ()

    @cached_property
    def catalogue(self) -> dict[str, Model]:
        """Every model by name, with this workspace's options, variants and own models."""
        models = MODELS | {name: _configure(name, options) for name, options in self.models.items()}
        if taken := [name for name in self.submitted if name in (*models, ENSEMBLE)]:
            raise ValueError(f"sources: {taken[0]!r} is the name of a model; give its forecasts another")
        return models | dict.fromkeys(self.submitted, Submitted())

    def for_names(self, hierarchy: Hierarchy) -> "ForecastSections":
        """With the diseases in the data's own spelling, and others' forecasts among those compared."""
        diseases = hierarchy.names("disease")
        by_disease, compare = (
            diseases.keyed(self.forecast.by_disease),
            (*self.forecast.compare, *self.submitted),
        )
        forecast = self.forecast.model_copy(update={"by_disease": by_disease, "compare": compare})
        return self.model_copy(update={"forecast": forecast, "seasons": diseases.keyed(self.seasons)})

    def unknown_names(self, hierarchy: Hierarchy) -> list[tuple[str, str]]:
        """Each role and name that these settings mention and the data lacks."""
        named = {("disease", name) for name in (*self.forecast.by_disease, *self.seasons)}
        for period in self.disruptions:
            named |= {("disease", name) for name in period.diseases} | {
                ("region", name) for name in period.regions
            }
        return sorted((role, name) for role, name in named if not hierarchy.names(role).find(name))

    def check_model_names(self, names: tuple[str, ...], where: str) -> None:
        for name in names:
            if name != ENSEMBLE and name not in self.catalogue:
                close = get_close_matches(name.lower(), [*self.catalogue, ENSEMBLE], n=1)
                hint = f"did you mean {close[0]!r}?" if close else "`casecast models` lists them."
                raise ValueError(f"{where}: there is no model {name!r}; {hint}")

    @model_validator(mode="after")
    def _models_exist(self) -> Self:
        self.check_model_names(tuple(self.catalogue), "models")
        self.check_model_names(self.forecast.models, "forecast.models")
        self.check_model_names(self.forecast.compare, "forecast.compare")
        for disease, names in self.forecast.by_disease.items():
            self.check_model_names(names, f"forecast.by_disease.{disease}")
        if any(
            set(self.forecast.members(one)) <= set(self.submitted) for one in ("", *self.forecast.by_disease)
        ):
            raise ValueError("forecast: someone else's forecasts may be late, so list a model beside them")
        return self


def _configure(name: str, options: dict[str, Any]) -> Model:
    where, like = f"models.{name}", options.get("like", name)
    own = {key: value for key, value in options.items() if key not in ("like", "from")}
    if name == ENSEMBLE:
        raise ValueError(f"{where}: the ensemble has no options; forecast.models lists its members")
    if name in MODELS and (like != name or "from" in options):
        raise ValueError(f"{where}: {name!r} is a built-in model; give yours another name")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise ValueError(f"{where}: a model's name takes lower-case letters, digits and underscores")
    if "from" in options:
        if "like" in options:
            raise ValueError(f"{where}: give `like` or `from`, not both")
        return _imported(options["from"], own, where)
    if not isinstance(like, str) or like not in MODELS:
        raise ValueError(
            f"{where}: there is no model {like!r}; give `like` and a model's name, or `from` and a class"
        )
    return MODELS[like].with_options(own, f"{where}.")


def _imported(path: object, options: dict[str, Any], where: str) -> Model:
    if not isinstance(path, str) or not re.fullmatch(r"[\w.]+:\w+", path):
        raise ValueError(f'{where}.from: name the class as in "package.module:Class"')
    try:
        found = resolve_name(path)
    except (Exception, SystemExit) as error:  # like any model's failure, this must not stop the month
        return Unavailable(
            reason=f"{path} cannot be imported by {sys.executable} ({type(error).__name__}: {error})"
        )
    if not (isinstance(found, type) and issubclass(found, LocalModel | PooledModel)) or isabstract(found):
        raise ValueError(
            f"{where}.from: {path} should be a LocalModel or PooledModel of casecast.models, with `predict`"
        )
    if found.__init__ is not Model.__init__:
        raise ValueError(f"{where}.from: {path} should declare its settings as fields, and have no __init__")
    return found.from_options(options, f"{where}.")
