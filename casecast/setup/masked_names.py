"""Tells the operator which diseases are masked, and asks about the names that are not recognised."""

import json
import re
import sys

import typer

from casecast.console import say, warn
from casecast.errors import CommandError
from casecast.operations.alert import alert
from casecast.toml_files import SETTINGS_FILE
from casecast.workspace import Workspace
from etl.files.settings import as_toml
from forecasting.data.hierarchy import Hierarchy
from reports.settings import BulletinSettings, Reason
from warehouse.drafts import write_whole


def show_masked(settings: BulletinSettings, hierarchy: Hierarchy) -> None:
    if sensitive := _masked_as("sensitive", settings, hierarchy):
        say(f"Counts under 5 are masked for these diseases, which are sensitive: {'; '.join(sensitive)}.")
    if unrecognised := _masked_as("unrecognised", settings, hierarchy):
        warn(_advice(unrecognised, settings))


def ask_about_masked(settings: BulletinSettings, hierarchy: Hierarchy) -> tuple[str, ...]:
    """The unrecognised names that are not sensitive, if there is somebody at a terminal to say so."""
    names = _masked_as("unrecognised", settings, hierarchy)
    if not (names and sys.stdin and sys.stdin.isatty()):
        return ()
    numbered = {str(number): name for number, name in enumerate(names, start=1)}
    say("These diseases are not recognised, so their counts under 5 are masked, as those of HIV are:")
    say("\n".join(f"  {number}. {name}" for number, name in numbered.items()))
    while True:
        reply = typer.prompt("Which are not sensitive (numbers, all or none)", "none").strip().lower()
        chosen = {"all": list(numbered), "none": []}.get(reply, re.split(r"[\s,]+", reply))
        if numbered.keys() >= set(chosen):
            return tuple(name for number, name in numbered.items() if number in chosen)
        warn("Type some of the numbers, or all, or none.")


def tell_of_new_names(workspace: Workspace, hierarchy: Hierarchy) -> None:
    """Once for each name. A mail that fails is tried again by the next run, and holds no bulletin back."""
    settings, record = workspace.settings.bulletin, workspace.private / "unrecognised.json"
    told = json.loads(record.read_text(encoding="utf-8")) if record.exists() else []
    if not (new := [name for name in _masked_as("unrecognised", settings, hierarchy) if name not in told]):
        return
    warn(text := _advice(new, settings))
    try:
        if workspace.settings.mail and workspace.settings.schedule.operator:
            alert(workspace.folder, "casecast masks diseases that it does not recognise", text)
    except CommandError as error:
        warn(str(error))
    else:
        write_whole(record, json.dumps(told + new).encode())


def _masked_as(reason: Reason, settings: BulletinSettings, hierarchy: Hierarchy) -> list[str]:
    """A total needs no answer, since it is printed as its parts allow."""
    settings, totals = settings.for_names(hierarchy), hierarchy.of("disease")
    names = hierarchy.diseases.difference(totals if reason == "unrecognised" else ())
    return sorted(name for name in names if settings.why_masked(name) == reason)


def _advice(names: list[str], settings: BulletinSettings) -> str:
    return (
        f"Counts under 5 are masked for these diseases, which are not recognised: {'; '.join(names)}. "
        "Their alerts are still told. To print the counts, put this line under [bulletin] in "
        f"{SETTINGS_FILE}, without any name that is sensitive or may hold a sensitive disease:\n"
        f"not_sensitive = {as_toml([*settings.not_sensitive, *names])}"
    )
