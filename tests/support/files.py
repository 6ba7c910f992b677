"""Loading files, through the command or with no store at all."""

import tempfile
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from casecast.workspace import Workspace
from etl.files.source import FileSource
from etl.load.advice import advise
from etl.load.loader import Loader
from etl.propose.survey import survey
from etl.settings import DataSections
from etl.source import Context
from forecasting.data.archive import Archive
from forecasting.data.interpretation import Interpretation
from forecasting.data.reports import BESIDE_CASES
from forecasting.data.run_days import Timetable
from warehouse.archive.datasets import CASES, DRIVERS, JUDGEMENTS, REPORTS, typed
from warehouse.migrations import migrate
from warehouse.store import Store

TODAY = date(2026, 6, 15)


class Loaded:
    """What a source would put into an empty warehouse."""

    def __init__(self, folder, path, kind="cases", shared=None, **settings):
        source = {"name": "source", "kind": kind, "path": str(path), **settings}
        sections = DataSections.model_validate({"sources": [source], **(shared or {})})
        loader = Loader(sections, folder, folder, Store(folder / "none.duckdb"), today=TODAY)
        outcomes = [reading for intake in loader.intakes(sections.sources) for reading in intake.readings]
        self.stored, self.hierarchy = loader.stored, loader.archive.counts.hierarchy
        self.totals, self.archive = self.hierarchy.totals, loader.archive
        blanks = {one.load.source: one.blanks for one in outcomes if one.blanks is not None}
        self.advice = advise(loader.before, self.stored, self.hierarchy, sections, blanks)
        self.error = next((outcome.load.message for outcome in outcomes if outcome.failed), None)
        self.notes = "\n".join(note for outcome in outcomes for note in outcome.notes)

    def values(self, table, column):
        assert self.error is None, self.error
        rows = self.stored[table].dropna(subset=column)
        keys = zip(
            *(rows[name] for name in table.series), rows[table.period[0]].astype(str).str[:7], strict=True
        )
        return dict(zip(keys, rows[column], strict=True))

    @property
    def cases(self):
        return self.values(CASES, "cases")

    @property
    def judged(self):
        """The counts, with what loading made of them."""
        rows = self.stored[CASES].merge(self.stored[JUDGEMENTS], how="left")
        marks = dict.fromkeys(["outlier", "region_total", "disease_total"], False)
        return rows.fillna(marks | {"status": "reported"}).astype(dict.fromkeys(marks, bool))

    @property
    def drivers(self):
        return self.values(DRIVERS, "value")


def load(folder, content, kind="cases", name="data.csv", **settings):
    return Loaded(folder, _saved(folder, content, name), kind, **settings)


def _saved(folder, content, name):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def set_up(folder, path, *picks, kind="cases", **settings):
    """Loads a file as `init` sets it up. For each question, `picks` has a part of the answer's settings."""
    picks, asked = list(picks), []

    def ask(question, preview):
        asked.append(f"{question} {preview}")
        assert picks, question
        pick = picks.pop(0)
        return next((one for one in question.answers if pick in " ".join(one.settings)), None)

    source = FileSource(name="source", kind=kind, path=str(path), **settings)
    written = survey(source, Context(folder, folder, (), TODAY), ask).source
    assert not picks
    lines = written.model_dump(exclude_unset=True, exclude={"name", "kind", "path"})
    loaded = Loaded(folder, path, kind, **lines)
    loaded.settings, loaded.asked = lines, asked
    return loaded


def answered(folder, content, *picks, name="data.csv", **settings):
    return set_up(folder, _saved(folder, content, name), *picks, **settings)


def series(counts, region="North", name="Dengue", first="2020-01"):
    """The values that `Loaded` gives for one series. None is a missing month."""
    months = pd.period_range(first, periods=len(counts), freq="M").astype(str)
    return {(region, name, m): count for m, count in zip(months, counts, strict=True) if count is not None}


def table(*parts):
    """A long table of the results of `series`."""
    rows = [(*key, count) for part in parts for key, count in part.items()]
    return pd.DataFrame(rows, columns=["region", "disease", "month", "cases"])


def archive_of(cases, drivers=(), lags=None, **interpretation):
    """From a long table of months, as one source has it. It needs no store."""
    defaults = dict.fromkeys([*BESIDE_CASES, "population"], np.nan) | {
        "estimated": False,
        "incomplete": False,
    }
    defaults |= {"source": "cases", "step": "month", "reported": pd.NaT, "form": "count"}
    reports = cases.assign(**{name: value for name, value in defaults.items() if name not in cases})
    if "start" not in reports:
        reports["start"] = pd.PeriodIndex(reports["month"], freq="M").to_timestamp()
    drivers = pd.DataFrame(drivers, columns=["region", "variable", "month", "kind", "value", "source"])
    return Archive(
        typed(reports[REPORTS.columns].reset_index(drop=True)),
        Interpretation.model_validate(interpretation),
        Timetable(lags=dict.fromkeys(drivers["source"], 0) | (lags or {})),
        drivers=drivers.assign(month=pd.PeriodIndex(drivers["month"], freq="M").to_timestamp()),
    )


def empty_store(path):
    """A copy of one that is made once, which saves each test the migrations."""
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(_empty_store())
    return Store(path)


@cache
def _empty_store():
    with tempfile.TemporaryDirectory() as folder:
        migrate(store := Store(Path(folder) / "store.duckdb"))
        with store.at_rest():
            return store.path.read_bytes()


def stored(folder, sql, *parameters):
    """Rows from the store, which saves publishing."""
    with Workspace.open(folder).store.connect() as connection:
        return connection.execute(sql, parameters).fetchall()
