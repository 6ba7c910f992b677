"""casecast.toml: each package's sections, composed and validated."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from casecast.errors import UsageError
from casecast.schedule import ScheduleSections
from etl.settings import DataSections
from forecasting.settings import ForecastSections
from forecasting.signals.settings import SignalSections
from reports.mail.settings import MailSections
from reports.settings import BulletinSections

Shape = TypeVar("Shape", bound=BaseModel)


class Settings(
    DataSections, ForecastSections, SignalSections, BulletinSections, MailSections, ScheduleSections
):
    model_config = ConfigDict(extra="forbid", frozen=True)


def read_settings(path: Path) -> Settings:
    if not path.is_file():
        raise UsageError(
            f"{path} does not exist. Name a workspace with -w, or make one with `casecast init`."
        )
    return read_toml(path, Settings)


def read_toml(path: Path, shape: type[Shape]) -> Shape:
    """Whatever is wrong with the file becomes one line that names the key."""
    try:
        return shape.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise UsageError(f"{path.name}: save the file as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path.name}: {error}") from None
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also makes the right one look absent; the misspelling is the useful half.
        first = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
        raise UsageError(f"{path.name}: {_describe(first)}") from None


def _describe(problem: ErrorDetails) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    match problem["type"]:
        case "extra_forbidden":
            # The value is left out: an unknown key is often a password that belongs in the environment.
            reason = "no such setting"
        case "missing":
            reason = "this setting is required"
        case "value_error":
            reason = problem["msg"].removeprefix("Value error, ")
        case "tuple_type" | "list_type":
            reason = "should be a list, in square brackets"
        case _ if isinstance(problem["input"], dict | list):
            reason = problem["msg"]
        case _:
            reason = f"{problem['msg']}, not {problem['input']!r}"
    return f"{key.lstrip('.')}: {reason}" if key else reason
