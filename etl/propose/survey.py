"""A first look at a file: the settings that it needs, and how it then reads."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd

from etl.files.layout import STAND_INS, Layout
from etl.files.locate import File, find_paths
from etl.files.model_output import is_model_output
from etl.files.questions import Answer, QuestionError
from etl.files.reader import Files, Reader
from etl.files.settings import FileSettings, Lines
from etl.files.source import FileSource
from etl.propose.choices import describe, read_whole, tried
from etl.propose.drivers import drivers_among
from etl.propose.labels import possible_codes
from etl.source import Context, Kind
from etl.vocabulary import is_identifier, kind_of, rank
from forecasting.data.ages import by_age
from forecasting.data.names import fold, listed, plain, tidy
from forecasting.data.reports import BESIDE_CASES
from warehouse.archive.datasets import GROUP

# A file that has no use for one of these is read the same with it.
_HARMLESS = "encoding", "weeks", "date_order", "decimal"

_HEADERS_SHOWN, _ROWS_SHOWN = 6, 3

Preview = list[tuple[str, ...]]  # for each column its header, its role and its first cells
Ask = Callable[[QuestionError, Preview], Answer | None]  # None if there is nobody to ask


@dataclass(frozen=True)
class Survey:
    source: FileSettings  # with what was found, the answers, and stand-ins for what the file does not name
    stand_ins: tuple[str, ...] = ()
    reading: tuple[str, ...] = ()  # how the columns were understood
    chinese_names: tuple[tuple[str, str], ...] = ()


def survey(source: FileSettings, context: Context, ask: Ask, given: Sequence[File] = ()) -> Survey:
    """Raises SourceError if the files do not load, or a question gets no answer."""
    files = Files(source, context, kept=True, given=given)
    reader, extract = read_whole(Reader(source, files, setting_up=True))
    while not extract:
        assert reader.error
        if not isinstance(reader.error, QuestionError):
            raise reader.error
        question = tried(reader, reader.error)
        if not (question.answers and (answer := ask(question, _preview(reader)))):
            raise question
        reader, extract = read_whole(reader.having(answer.lines))
    if not (layout := reader.layout):
        return Survey(reader.source)
    source = reader.source.having(_agreed(reader) | {role: STAND_INS[role] for role in layout.unnamed})
    left_out: list[str] = []
    if source.kind == "cases" and source.drivers is None and layout.values:
        drivers, left_out = drivers_among(layout)
        # A driver is not worth a question about a file of cases.
        if drivers and (beside := read_whole(reader.having({"drivers": drivers})))[1]:
            source = source.having(_agreed(beside[0]) | {"drivers": drivers})
        left_out += [f"{name} (name it in `drivers`)" for name in drivers if not source.drivers]
        layout = replace(layout, dated=layout.dated.of(replace(layout.table, source=source)))
    reading = (
        *_columns(layout, left_out, reader.observations.groups),
        *(
            f"if {header} has the regions' lasting codes, which maps and DHIS2 can use, set `columns.code`"
            for header in (possible_codes(layout.dated) if source.kind == "cases" else ())
        ),
        *_statistics(reader.observations.drivers),
        *_ends(layout),
        f"in all: {describe(reader.observations, extract)}",
    )
    return Survey(source, layout.unnamed, reading, _chinese_names(layout))


def likely_kind(path: str, folder: Path) -> Kind | None:
    """That of a hub, or of a file whose headers leave no doubt. Raises SourceError if there is no file."""
    if (Path(path) / "model-output").is_dir():
        return "forecasts"
    find_paths(path, folder)
    source = FileSource(name="unnamed", kind="other", path=path)
    reader = Reader(source, Files(source, Context(folder, folder, (), date.today())), setting_up=True).run()
    if not reader.table:
        return None
    if is_model_output(reader.table.headers):
        return "forecasts"
    found = reader.observations.drivers
    names = list(found["variable"].unique()) if len(found) else reader.table.headers
    if any(rank(header, "cases") is not None or is_identifier(header) for header in reader.table.headers):
        return "cases"
    if all(rank(name, "population") is not None for name in names):
        return "population"
    kinds = set(map(kind_of, names)) - {"other"}
    return kinds.pop() if len(kinds) == 1 else None


def _agreed(reader: Reader) -> Lines:
    """Where a folder's files differ, the setting is left out, and loads remember each file's own."""
    tables = [one.lines for name, one in reader.proposals.items() if name and one.lines]
    agreed = {
        key: value
        for lines in tables
        for key, value in lines.items()
        if all(other.get(key, value if key in _HARMLESS else None) == value for other in tables)
    }
    return agreed | reader.proposals[""].lines


def _preview(reader: Reader) -> Preview:
    """Until the rows are known to be no people, only their dates are shown."""
    lines = {key for one in getattr(reader.error, "answers", ()) for key in one.lines}
    if not (table := reader.table) or table.name not in reader.proposals or "sheet" in lines:
        return []
    table = replace(table, source=(source := reader.proposals[table.name].source))
    roles = {fold(h): role for role, headers in source.columns.chosen().items() for h in headers}
    roles |= {
        fold(h): key for key in ("where", "sum_over", "average_over", "ignore") for h in getattr(source, key)
    }
    about_counts = bool(lines & {"across", "columns.cases"}) and "line_list" not in lines
    counted = table.counted or source.across or source.header_pattern
    hidden = not about_counts and (table.personal or (source.kind == "cases" and not counted))
    preview = []
    for header, cells in table.cells[:_ROWS_SHOWN].items():
        role = roles.get(fold(str(header)), "")
        dates = role in ("date", "year", "day", "end", "reported") and all(
            re.fullmatch(r"[\d/. :T-]*", one) for one in cells
        )
        preview.append((str(header), role, *(["…"] * len(cells) if hidden and not dates else cells.str[:40])))
    return preview


def _columns(layout: Layout, left_out: list[str], groups: pd.DataFrame) -> Iterator[str]:
    table = layout.table
    dating = ["the headers" if header in table.made.values() else header for header in layout.dated.columns]
    dating += [f"the file's {table.source.dated_by}"] if table.source.dated_by else []
    columns = {
        "period": [*dating, *table.columns("end")],
        "date of report": table.columns("reported"),
        **{role: ["the headers"] if role in table.made else own for role, own in layout.labels.items()},
    }
    columns |= {role: table.columns(role) for role in ("parents", "code")}
    if layout.across:
        columns[f"one column for each {layout.across}"] = [f"{len(layout.values)} in all"]
    elif layout.values:
        kind = table.source.kind
        figures = ["the cells under the headers"] if "value" in table.made else layout.values
        columns[kind if kind in ("cases", "population") else "value"] = figures
    else:
        each_row = table.column("cases") or "one for each row"
        columns["cases"] = [f"{each_row} (a line list; only counts are kept)"]
    for role in *BESIDE_CASES, "population", "flag":
        columns[role] = table.columns(role) if layout.values or role in BESIDE_CASES else ()
    for role, name in zip(("age", "sex"), GROUP, strict=True):
        if own := table.columns(role):
            names = sorted(groups[name].unique() if len(groups) else (), key=by_age)
            columns[role] = [f"{'the headers' if role in table.made else own[0]} ({listed(names, 20)})"]
    if table.source.kind == "cases":
        columns["drivers"] = [f"{name} ({kind})" for name, kind in (table.source.drivers or {}).items()]
    source = table.source
    columns["only rows with"] = [
        f"{header} = {listed(map(repr, own))}" for header, own in source.where.items()
    ]
    parts = "added up over" if source.kind in ("cases", "population") else "parts of a period"
    columns |= {parts: source.sum_over, "averaged over": source.average_over}
    for role, headers in (columns | {"left out": left_out}).items():
        if headers:
            yield f"{role}: {listed(headers, _HEADERS_SHOWN)}"


def _statistics(drivers: pd.DataFrame) -> Iterator[str]:
    if len(drivers):
        finer = drivers[~drivers["step"].isin(["month", "quarter", "year"])]
        for statistic, names in finer.groupby("statistic")["variable"].unique().items():
            yield f"a month is the {statistic} of: {listed(names, 2 * _HEADERS_SHOWN)}"


def _ends(layout: Layout) -> Iterator[str]:
    dated = layout.dated
    if dated.start.empty:
        return
    for which, row in ("first", dated.start.idxmin()), ("last", dated.start.idxmax()):
        start, step = dated.start[row], dated.step[row]
        day = f"{start:%A} {start.day} {start:%B %Y}"
        span = re.sub(r"(?<=\d)d", " days", step)
        meaning = {"day": day, "month": f"{start:%B %Y}"}.get(step, f"the {span} from {day}")
        yield f"{which} period in {dated.table.name}: {dated.texts[row]!r} is {meaning}"


def _chinese_names(layout: Layout) -> tuple[tuple[str, str], ...]:
    pairs: dict[str, str] = {}
    for header in layout.table.headers if layout.values else ():
        base = re.fullmatch(r"(.+) (zh|cn|chinese)", plain(header))
        for role in layout.labels:
            if base and rank(base[1], role) is not None:
                both = pd.DataFrame(
                    {"name": layout.names(role), "zh": layout.table.cells[header]}
                ).drop_duplicates()
                pairs |= {name: tidy(chinese) for name, chinese in both.to_numpy() if tidy(chinese)}
    return tuple(pairs.items())
