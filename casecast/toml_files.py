"""Reads a TOML file into the class that describes it."""

import tomllib
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from casecast.errors import UsageError

SETTINGS_FILE = "casecast.toml"

Shape = TypeVar("Shape", bound=BaseModel)


def read_settings(folder: Path, shape: type[Shape]) -> Shape:
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise UsageError(
            f"{path} does not exist. Name a workspace with -w, or make one with `casecast init`."
        )
    return read_toml(path, shape)


def read_toml(path: Path, shape: type[Shape]) -> Shape:
    """Whatever is wrong with the file becomes one line that names the key."""
    try:
        return validated(tomllib.loads(path.read_text(encoding="utf-8-sig")), shape, path.name)
    except UnicodeDecodeError:
        raise UsageError(f"{path.name}: save the file as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path.name}: {error}") from None


def validated(settings: object, shape: type[Shape], place: str) -> Shape:
    try:
        return shape.model_validate(settings)
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also makes the right one look absent; the misspelling is the useful half.
        first = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
        raise UsageError(f"{place}: {_describe(first, shape)}") from None


def _describe(problem: ErrorDetails, shape: type[BaseModel]) -> str:
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    match problem["type"]:
        case "extra_forbidden":
            # The value is left out: an unknown key is often a password that belongs in the environment.
            close = get_close_matches(str(problem["loc"][-1]), _keys_beside(problem["loc"], shape), n=1)
            reason = f"no such setting; did you mean {close[0]}?" if close else "no such setting"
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


def _keys_beside(place: Sequence[int | str], shape: type[BaseModel]) -> list[str]:
    shapes = [shape]
    for key in (part for part in place[:-1] if isinstance(part, str)):
        fields = (one.model_fields[key] for one in shapes if key in one.model_fields)
        shapes = [inner for field in fields for inner in _shapes_in(field.annotation)]
    return [key for one in shapes for key in one.model_fields]


def _shapes_in(annotation: object) -> Iterator[type[BaseModel]]:
    for inner in get_args(annotation):
        yield from _shapes_in(inner)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
