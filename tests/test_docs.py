"""The manual's settings, commands, messages and links hold, and its tutorial works when followed."""

import ast
import re
import shlex
import tomllib
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args

import pandas as pd
import pytest
from pydantic import BaseModel
from typer.main import get_command

from casecast.cli import app
from casecast.settings import Settings
from etl.files.source import FileSource, ForecastSource
from etl.services import SERVICES
from etl.settings import RegionSettings
from forecasting.models.registry import MODELS
from tests.support.mail import attachment, smtp_server
from tests.support.workspaces import case_table, query, query_frame, seasonal_counts

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")]
PAGES += sorted(ROOT.glob("docs/*.md"))
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# The command may follow a path or a wrapper, and ends where the shell takes over.
COMMAND = re.compile(r"""(?:^|[\s/])casecast (?=[a-z])((?:"[^"]*"|'[^']*'|[^"'#>|&;)\n])+)""")
PACKAGES = "casecast", "etl", "forecasting", "reports", "warehouse"
ANNOUNCERS = {"CommandError", "MonthNotArrivedError", "WarehouseError", "ReportError", "warn", "problem"}
NEED_NO_ANSWER = {
    "Type one of the numbers.",
    "Type some of the numbers, or all, or none.",
    "These are the first … rows; --csv prints them all.",
}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def blocks(text, *languages):
    return [body for language, body in FENCE.findall(text) if language in languages]


def commands(script):
    return [shlex.split(arguments) for arguments in COMMAND.findall(script)]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def keys(section):
    """The names of a settings class's fields, and of those of the classes inside it."""
    if isinstance(section, type) and issubclass(section, BaseModel):
        fields = section.model_fields
        return set(fields).union(*(keys(field.annotation) for field in fields.values()))
    return set().union(*map(keys, get_args(section)))


@every_page
def test_settings_are_valid(page):
    for block in blocks(read(page), "toml"):
        Settings.model_validate(tomllib.loads(block))


def test_every_setting_is_explained():
    text = " ".join(
        prose(ROOT / f"docs/{name}.md") for name in ("settings", "files", "services", "outputs", "extending")
    )
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", text))))
    sections = Settings, RegionSettings, FileSource, ForecastSource, *map(resolve_name, SERVICES.values())
    assert set().union(*map(keys, sections)) - named == set()


def quoted_messages():
    """What the first column of the page's tables quotes."""
    cells = re.findall(r"^\| ([^|]+) \|", read(ROOT / "docs/messages.md"), re.MULTILINE)
    return re.findall(r'"([^"]+)"', " ".join(cells))


def wording(node):
    """A string as the source has it, with … for each value that is put into it; otherwise empty."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(wording(part) or "…" for part in parts)
    return ""


@pytest.fixture(scope="module")
def code():
    """Each node of the product's source, with the name of its file."""
    files = (file for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    return [(file.name, node) for file in files for node in ast.walk(ast.parse(read(file)))]


def test_the_messages_page_quotes_the_code(code):
    source = "\n".join(wording(node) for _, node in code)
    quotes = quoted_messages()
    assert quotes
    assert [quote for quote in quotes if quote not in source] == []


def operators_messages(code):
    """Failures, warnings, doubts and the concerns of `status`. A refused file or setting names its remedy."""
    for file, node in code:
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [message, *_]) if name in ANNOUNCERS:
                yield wording(message)
            case ast.Call(ast.Name("Doubt"), [_, _, seen, *_]):
                yield wording(seen)
            case ast.Yield(concern) if file == "health.py":
                yield wording(concern)


def test_the_messages_page_answers_each_failure_warning_and_doubt(code):
    quotes = quoted_messages()
    messages = {message for message in operators_messages(code) if len(message.replace("…", "").split()) > 3}
    messages -= NEED_NO_ANSWER
    assert messages
    assert [message for message in messages if not any(quote in message for quote in quotes)] == []


@every_page
def test_commands_parse(page):
    subcommands = get_command(app).commands
    for name, *arguments in commands("\n".join(blocks(read(page), "sh", ""))):
        subcommands[name].make_context(name, arguments)
    # A sentence may name a command without all that it needs, so only the names are checked.
    for mention in re.findall(r"`casecast\s+([a-z][^`]*)`", prose(page)):
        options = {
            option for parameter in subcommands[mention.split()[0]].params for option in parameter.opts
        }
        assert set(re.findall(r"(?<=[\s\[])--?[a-z][a-z-]*", mention)) <= options, mention


@every_page
def test_make_targets_exist(page):
    targets = re.findall(r"^([\w-]+):", read(ROOT / "Makefile"), re.MULTILINE)
    shown = re.findall(r"`make ([\w-]+)", prose(page))
    shown += re.findall(r"^make ([\w-]+)", "\n".join(blocks(read(page), "sh")), re.MULTILINE)
    assert set(shown) <= set(targets)


@every_page
def test_links_resolve(page):
    for link in re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)', prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = read(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def save_files(districts=("North", "South"), last="2024-03", north_in_march=158):
    """The workbook and the weather, as the tutorial's reader keeps them."""
    tables = (
        case_table(seasonal_counts(40, seed=seed), region=district, last="2024-04")
        for seed, district in enumerate(districts)
    )
    cases = pd.concat(tables, ignore_index=True).rename(columns={"region": "district"})
    cases.loc[(cases["district"] == "North") & (cases["month"] == "2024-03"), "cases"] = north_in_march
    weather = cases[["district", "month"]].assign(
        rainfall=100 + cases.index * 37 % 90, temperature=20 + cases.index % 12
    )
    cases[cases["month"] <= last].to_excel("cases.xlsx", index=False)
    weather[weather["month"] <= last].to_csv("weather.csv", index=False)


THREE_DISTRICTS = "North", "South", "East"
EDITS = {
    "Load a workbook": {},
    "Correct last month's figure": {"north_in_march": 190},
    "Add a district": {"north_in_march": 190, "districts": THREE_DISTRICTS},
    "Run the next month": {"north_in_march": 190, "districts": THREE_DISTRICTS, "last": "2024-04"},
}


def follow(text, casecast, mail_port):
    """Do what one section says, with a local mail server in place of the example's."""
    local = f'host = "127.0.0.1"\nport = {mail_port}\nsecurity = "none"'
    printed = ""
    for language, body in FENCE.findall(text):
        match language:
            case "toml":
                with Path("casecast.toml").open("a", encoding="utf-8") as settings:
                    settings.write("\n" + body.replace('host = "smtp.example.org"', local))
            case "sh":
                printed += "".join(casecast(*arguments).text for arguments in commands(body))
            case "sql":
                printed += casecast("sql", body).text
            case "text":
                assert body in printed
    return printed


@pytest.mark.slow
def test_getting_started_can_be_followed(casecast, tmp_path, monkeypatch):
    monkeypatch.setitem(MODELS, "sarima", MODELS["random_walk"])  # it is only compared, and would add minutes
    monkeypatch.setattr("casecast.stages.workers._cores", lambda: 1)
    monkeypatch.chdir(tmp_path)
    page = read(ROOT / "docs/getting-started.md")
    printed, mailed = {}, {}
    with smtp_server() as inbox:
        for section in page.split("\n## ")[1:]:
            heading, _, text = section.partition("\n")
            if heading in EDITS:
                save_files(**EDITS[heading])
            printed[heading] = follow(text, casecast, inbox.port)
            if inbox.received:
                assert all(attachment(mail, "application/pdf")[:4] == b"%PDF" for _, mail in inbox.received)
                mailed[heading] = sorted(inbox.recipients)
                inbox.received.clear()

    province, east = ["director@example.org", "epidemiology@example.org"], ["east@example.org"]
    assert mailed == {
        "Mail it": province,
        "Correct last month's figure": province,
        "Add a district": east,
        "Run the next month": sorted(province + east),
    }
    assert "changed after it was issued" in printed["Add weather"]
    assert "158 becomes 190" in printed["Correct last month's figure"]
    for name in re.findall(r"`([^`]+\.pdf)`", page):
        assert list(tmp_path.rglob(name)), name
    assert query(tmp_path, "select previous_cases, cases from case_versions where version > 1") == [
        (158, 190)
    ]
    ranking = query_frame(tmp_path, *blocks(page, "sql"))
    assert {"ensemble", "ets", "sarima", "seasonal_naive"} <= set(ranking["model"])
    assert ranking["log_wis"].notna().all()
