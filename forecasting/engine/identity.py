"""What makes a stored fit the one that is wanted: the model's revision, its settings, and the series."""

import hashlib
import json
import re
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from forecasting.data.panel import Panel, Series
from forecasting.data.snapshot import Snapshot
from forecasting.models.base import ENSEMBLE, LocalModel, Submitted
from forecasting.settings import ForecastSections


class FitIdentity(NamedTuple):
    revision: str
    settings_key: str
    series_key: str


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class Identities:
    """Those of the fits that today's code and settings make of a snapshot."""

    def __init__(self, settings: ForecastSections, snapshot: Snapshot) -> None:
        self._settings = settings
        self.descriptions = _describe(settings, snapshot.panel)
        self.settings_keys = {name: digest(described) for name, described in self.descriptions.items()}
        known = dict(zip(snapshot.panel.series, (one.identity for one in snapshot.lineage), strict=True))
        self._series_key = cache(lambda series: digest([series, known.get(series)]))
        self._of_one_series = {
            name for name, model in settings.catalogue.items() if isinstance(model, LocalModel | Submitted)
        }
        self._revision = cache(self._work_out_revision)

    def panel_key(self, known: Panel) -> str:
        """Stands for all the series of an origin, from which pooled models and the ensemble learn."""
        return (
            digest([list(map(self._series_key, known.series)), known.is_total.tolist()])
            if known.series
            else ""
        )

    def of(self, model: str, series: Series, panel_key: str) -> FitIdentity:
        series_key = self._series_key(series) if model in self._of_one_series else panel_key
        return FitIdentity(self._revision(model), self.settings_keys[model], series_key)

    def _work_out_revision(self, name: str) -> str:
        if name != ENSEMBLE:
            model = self._settings.catalogue[name]
            return digest([_revision("forecasting.engine.tasks", *_modules_of(model)), model.weights_key])
        options = self._settings.forecast
        members = {member for disease in ("", *options.by_disease) for member in options.members(disease)}
        own = _revision(
            "forecasting.ensemble.combine", "forecasting.nowcast.update", "forecasting.paths.joint"
        )
        return digest([own, *map(self._revision, sorted(members))])


def _describe(settings: ForecastSections, panel: Panel) -> dict[str, dict[str, object]]:
    """Everything in the settings that each model's forecasts depend on."""
    options = settings.forecast
    common = {
        "horizon": options.horizon,
        "disruptions": [period.model_dump(mode="json") for period in settings.disruptions],
    }
    lags = {driver.name: driver.lag for driver in panel.drivers}
    described: dict[str, dict[str, object]] = {
        name: {
            "model": name,
            "method": type(model).__name__,
            "options": model.model_dump(mode="json", serialize_as_any=True),
            "driver_lags": lags if model.uses_drivers else {},
            **common,
        }
        for name, model in settings.catalogue.items()
    }
    members = {
        disease: {name: digest(described[name]) for name in options.members(disease)}
        for disease in ("", *options.by_disease)
    }
    seasons = {"seasons": settings.seasons} if settings.seasons else {}
    return described | {ENSEMBLE: {"members": members.pop(""), "by_disease": members, **seasons, **common}}


def _modules_of(value: object) -> Iterator[str]:
    """Those of a model's class, and of the models, learners and steps that it is composed of."""
    if isinstance(value, BaseModel):
        yield from (one.__module__ for one in type(value).__mro__ if one not in BaseModel.__mro__)
        value = dict(value)
    if isinstance(value, Mapping):
        for part in value.values():
            yield from _modules_of(part)


def _revision(*modules: str) -> str:
    """A digest of these modules' code and all that they import, since a number kept by hand is forgotten."""
    packages = {module.partition(".")[0] for module in modules} - {"forecasting", *sys.stdlib_module_names}
    code = {package: _package_key(package) for package in packages}
    waiting = [module for module in modules if module.startswith("forecasting.")]
    while waiting:
        if (module := waiting.pop()) not in code:
            code[module] = source_code(module)
            waiting += re.findall(r"^ *from (forecasting\.[\w.]+) import", code[module], re.MULTILINE)
    return digest(code)


def _package_key(name: str) -> str:
    """A digest of every file of an outside package, since its model may read any of them."""
    package = sys.modules[name]
    if folders := getattr(package, "__path__", None):
        files = [path for folder in folders for path in sorted(Path(folder).rglob("*"))]
    else:
        files = [Path(getattr(package, "__file__", ""))]  # a notebook has none
    return digest([file_key(path) for path in files if path.is_file() and path.parent.name != "__pycache__"])


def file_key(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_code(module: str) -> str:
    return Path(__file__).parents[2].joinpath(*module.split(".")).with_suffix(".py").read_text("utf-8")
