"""What `init` and `add-source` share: a look at a file, its questions, and its entry in the settings."""

import shlex
import sys
import tomllib
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import typer
from jinja2 import Environment, FileSystemLoader

from casecast.console import say, show_table, warn
from casecast.errors import CommandError, UsageError
from casecast.progress import reporting_progress
from casecast.toml_files import SETTINGS_FILE, validated
from etl.errors import SourceError
from etl.files.layout import STAND_INS
from etl.files.locate import find_paths
from etl.files.questions import Answer, QuestionError
from etl.files.settings import as_toml
from etl.files.source import FileSource, ForecastSource
from etl.propose.survey import Preview, Survey, survey
from etl.source import Context

_MEANINGS = {
    "path": "a file, a glob or a drop folder",
    "encoding": "of text that is not Unicode",
    "across": "what the headers name",
    "header_pattern": "of the columns of figures",
    "columns.end": "each row's last day",
    "columns.parents": "the places that hold the region, the nearest first",
    "year_starts": "the first month or week of a season",
    "accepted": "disagreements in the file that you have seen",
    "line_list": "rows are cases, of which only counts are stored",
    "dated_by": "gives the year or the period that the rows lack",
    "columns.reported": "when each row became known, from which delays are learnt",
    "step": "what a date or a number stands for",
    "weeks": '"iso" weeks begin on Monday, "mmwr" weeks on Sunday',
    "week_dates": 'a date is the "start" or the "end" of its week',
    "weekday": "a date a day or two off is taken for this one",
    "decimal": "the decimal mark",
    "zero": "marks that mean no cases",
    "cumulative": "whether the counts are running totals",
    "restarts": "when the running totals start again",
}


_COLUMNS_SHOWN = 30


def look_at(
    file: Path, folder: Path, name: str, kind: str, lines: Sequence[str], totals: frozenset[str] = frozenset()
) -> Survey:
    """`lines` are settings that the user gives beforehand, of which a later one replaces an earlier."""
    path = file.expanduser().resolve()
    if kind != "forecasts":
        find_paths(str(path), Path())
    if path.is_relative_to(folder.resolve()):  # so that the workspace can be moved or mounted elsewhere
        path = path.relative_to(folder.resolve())
    given: dict = {"name": name, "kind": kind, "path": path.as_posix()}
    for key, value in (entry for line in lines for entry in _parsed(line).items()):
        given[key] = (
            given[key] | value if isinstance(value, dict) and isinstance(given.get(key), dict) else value
        )
    if kind == "forecasts":  # their layout is fixed, so there is nothing to find
        return Survey(validated(given, ForecastSource, "The source"))
    source = validated(given, FileSource, "The source")
    context = Context(folder.resolve(), folder.resolve(), (), date.today(), totals=totals)
    with reporting_progress(lambda: f"Looking at {file.name}") as silence:

        def ask(question: QuestionError, preview: Preview) -> Answer | None:
            with silence:
                return _ask(question, preview)

        try:
            return survey(source, context, ask)
        except SourceError as error:
            if getattr(error, "answers", None):
                raise CommandError(
                    "Nothing was written. Repeat the command with one of these added."
                ) from None
            raise CommandError(
                f"{error}\nNothing was written. To give a setting, add --set 'LINE'."
            ) from None


def _parsed(line: str) -> dict:
    try:
        return tomllib.loads(line)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"--set takes a line of settings, such as 'weeks = \"mmwr\"': {error}") from None


def render(template: str, found: Survey, **values: object) -> str:
    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(loader=loader, trim_blocks=True, keep_trailing_newline=True)
    templates.filters["toml"] = as_toml
    meanings = _MEANINGS | {
        role: f"the file does not name its {role}: put the name here" for role in found.stand_ins
    }
    return templates.get_template(template).render(source=found.source, meanings=meanings, **values)


def tell(found: Survey, file: Path) -> None:
    if found.reading:
        say(f"How {file.name} is read:\n  " + "\n  ".join(found.reading))
    for role in found.stand_ins:
        warn(
            f"The file names no {role}, so it is called {STAND_INS[role]!r}. Change that in {SETTINGS_FILE}."
        )


def _ask(question: QuestionError, preview: Preview) -> Answer | None:
    at_a_terminal = bool(sys.stdin and sys.stdin.isatty())
    if preview:
        show_table(["Column", "Role", "First rows", *[""] * (len(preview[0]) - 3)], preview[:_COLUMNS_SHOWN])
        say(f"… and {len(preview) - _COLUMNS_SHOWN:,} more columns\n" if preview[_COLUMNS_SHOWN:] else "")
    say(question.text)
    for number, answer in enumerate(question.answers, start=1):
        say(f"  {number}. If {answer.meaning}: {answer.outcome}.")
        if not at_a_terminal:
            say("     " + " ".join(f"--set {shlex.quote(line)}" for line in answer.settings))
    if question.otherwise:
        say(question.otherwise)
    if not at_a_terminal:
        return None
    numbered = {str(number): answer for number, answer in enumerate(question.answers, start=1)}
    while (reply := typer.prompt(f"Which holds (1 to {len(numbered)})").strip()) not in numbered:
        warn("Type one of the numbers.")
    return numbered[reply]
