import gzip
import shutil

import duckdb
import pytest

from casecast.workspace import Workspace
from tests.support.history import sample
from tests.support.workspaces import make_workspace, query
from warehouse import migrations
from warehouse.store import Store

NEXT = max(migrations.steps()) + 1
COLUMNS = """
select table_schema, table_name, column_name, data_type, is_nullable
from information_schema.columns where table_schema <> 'main' order by all
"""


def ask(path, sql):
    with duckdb.connect(path) as connection:
        return connection.execute(sql).fetchall()


def store_of(folder):
    return Workspace.open(folder).store.path


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Call it with the script of a further step."""

    def install(script):
        step = shutil.copytree(migrations.MIGRATIONS, tmp_path / "migrations") / f"{NEXT:03}"
        step.mkdir()
        (step / "change.sql").write_text(script)
        monkeypatch.setattr(migrations, "MIGRATIONS", step.parent)

    return install


def test_an_upgrade_keeps_a_copy_of_the_store_as_it_was(casecast, issued, next_release):
    next_release("create table history.notes (note varchar)")
    assert "older casecast" in casecast("month", "-w", issued, code=1).err
    for _ in range(2):
        casecast("publish", "-w", issued)

    (copy,) = issued.glob("store/backups/*")
    assert ask(copy, "select max(version) from private.migrations") == [(NEXT - 1,)]
    assert ask(copy, "select count(*) from cases") == [(60,)]
    assert query(issued, "from history.notes") == []


def test_a_failed_upgrade_changes_nothing(casecast, issued, next_release):
    before = ask(store_of(issued), COLUMNS)
    next_release("create table history.notes (note varchar); delete from history.cases; select error('halt')")

    assert "is unchanged" in casecast("publish", "-w", issued, code=1).err
    assert ask(store_of(issued), COLUMNS) == before
    assert ask(store_of(issued), "select count(*) from cases") == [(60,)]


def test_there_is_no_upgrade_without_the_copy(casecast, issued, next_release):
    next_release("delete from history.cases")
    (issued / "store" / "backups").write_text("in the way")
    casecast("publish", "-w", issued, code=1)
    assert ask(store_of(issued), "select count(*) from cases") == [(60,)]


@pytest.mark.parametrize("command", ["run", "status", "month"])
def test_a_store_from_a_newer_release_is_refused_untouched(casecast, issued, command):
    ask(store_of(issued), f"insert into private.migrations values ({NEXT}, now())")
    before = store_of(issued).read_bytes()
    assert "newer casecast" in casecast(command, "-w", issued, code=1).err
    assert store_of(issued).read_bytes() == before


@pytest.mark.parametrize("version", migrations.steps())
def test_the_sample_of_each_schema_version_opens_whole(casecast, tmp_path, version):
    path = store_of(make_workspace(tmp_path))
    path.parent.mkdir()
    path.write_bytes(gzip.decompress(sample(version).read_bytes()))
    kept = ["cases", "drivers", "forecast_quantiles", "driver_contributions", "signals", "deliveries"]
    counts = {view: ask(path, f"select count(*) from {view}") for view in kept}
    new = Store(tmp_path / "new.duckdb")
    migrations.migrate(new)

    advice = "a released step never changes: add one. For an unreleased step, run `make sample-store`"
    casecast("publish", "-w", tmp_path, code=None)
    assert ask(path, COLUMNS) == ask(new.path, COLUMNS), advice
    assert [(0,)] not in counts.values()
    assert {view: query(tmp_path, f"select count(*) from {view}") for view in kept} == counts
    for (view,) in query(tmp_path, "select view_name from duckdb_views() where not internal"):
        assert len(query(tmp_path, f"from {view}")) == len(ask(path, f"from {view}"))
