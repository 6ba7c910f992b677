"""What `casecast models` prints."""

import json

from casecast.console import fail, say, show_table
from casecast.errors import CommandError, UsageError
from forecasting.models.base import BASELINE, ENSEMBLE, LocalModel, PooledModel, Unavailable
from forecasting.settings import ForecastSections

ENSEMBLE_SUMMARY = "The members, weighted and calibrated by their past errors."


def list_models(settings: ForecastSections) -> None:
    options = settings.forecast
    roles = {
        **dict.fromkeys(options.compare, "compared"),
        BASELINE: "baseline",
        **{name: "some diseases" for disease in options.by_disease for name in options.members(disease)},
        **dict.fromkeys(options.members(""), "member"),
    }
    rows = [(name, roles.get(name), model.summary) for name, model in settings.catalogue.items()]
    show_table(["model", "use", "method"], [(ENSEMBLE, "bulletin", ENSEMBLE_SUMMARY), *rows])


def describe_model(settings: ForecastSections, name: str) -> None:
    _require(settings, name)
    if name == ENSEMBLE:
        say(f"{ENSEMBLE_SUMMARY} Its members: {', '.join(settings.forecast.members(''))}.")
        return
    model = settings.catalogue[name]
    say(f"# {model.summary}\n[models.{name}]")
    chosen = {key: value for key, value in settings.models.get(name, {}).items() if key in ("like", "from")}
    _show_options(chosen | model.model_dump(mode="json", serialize_as_any=True))


def check_contract(settings: ForecastSections, name: str) -> None:
    from forecasting.engine.contract import CHECKS

    _require(settings, name)
    if not isinstance(model := settings.catalogue.get(name), LocalModel | PooledModel):
        raise UsageError(f"--test: {name!r} is not fitted to a series, so there is nothing to test.")
    faults = 0
    for subject, check in CHECKS.items():
        if fault := check(model):
            fail(f"Failed: {subject}. {fault}")
            faults += 1
        else:
            say(f"Passed: {subject}.")
    if faults:
        raise CommandError(f"The model {name} failed {faults} of the contract's {len(CHECKS)} tests.")


def _require(settings: ForecastSections, name: str) -> None:
    try:
        settings.check_model_names((name,), "models")
    except ValueError as error:
        raise UsageError(str(error)) from None
    if isinstance(model := settings.catalogue.get(name), Unavailable):
        raise UsageError(f"models.{name}.from: {model.reason}")


def _show_options(options: dict[str, object], prefix: str = "") -> None:
    for key, value in options.items():
        if isinstance(value, dict):
            _show_options(value, f"{prefix}{key}.")
        else:
            say(f"# {prefix}{key} is not set" if value is None else f"{prefix}{key} = {json.dumps(value)}")
