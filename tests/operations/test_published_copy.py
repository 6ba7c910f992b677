import hashlib
import os
import pickle
import re
import sys

import duckdb
import pytest

from casecast.errors import CommandError
from casecast.runs import start_run
from casecast.workspace import Workspace
from tests.support.mail import TEAM
from tests.support.programs import ROOT, TOOLS, execute, lacking
from tests.support.workspaces import query
from warehouse.publishing.dictionary import dictionary
from warehouse.scripts import SQL

TABLES = "select table_schema || '.' || table_name from information_schema.tables"
OLD_CLIENT = """
import pickle, sys, duckdb
assert duckdb.__version__ == "1.4.2", duckdb.__version__
with duckdb.connect() as other:
    other.execute(f"attach '{sys.argv[1]}' as w (read_only); use w")
    assert other.execute("from cases_as_of(now())").fetchall()
connection = duckdb.connect(sys.argv[1], read_only=True)
with open(sys.argv[2], "wb") as answers:
    pickle.dump([connection.execute(query).fetchall() for query in sys.argv[3:]], answers)
"""


def all_text(folder):
    return "".join(
        str(query(folder, f"from {table}")) for (table,) in query(folder, TABLES) if "history." in table
    )


def test_it_holds_no_address_and_no_way_to_guess_one(with_history):
    text = all_text(with_history)
    assert "refused the recipient" in text
    assert "@" not in text
    assert hashlib.sha256(TEAM[0].encode()).hexdigest()[:12] not in text
    assert {table.split(".")[0] for (table,) in query(with_history, TABLES)} == {"main", "history"}


def test_error_texts_lose_addresses_logins_and_keys(issued):
    with pytest.raises(CommandError), start_run(Workspace.open(issued), "run", publishes=True) as run:
        run.problem("Line 4 has nurse@example.org. https://me:hunter2@example.org/a?key=s3cret&b=1 failed.")
    text = all_text(issued)
    assert "Line 4 has [withheld]." in text
    assert not any(secret in text for secret in ("nurse", "hunter2", "s3cret"))


def test_it_works_under_another_name_when_attached(with_history):
    with duckdb.connect() as connection:
        connection.execute(f"attach '{with_history / 'warehouse.duckdb'}' as health (read_only); use health")
        assert connection.execute("select count(*) from cases_as_of(now())").fetchall() == [(2 * 73 + 4,)]


def test_the_python_example_in_the_docs_runs(with_history, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "warehouse.md").read_text("utf-8"), re.S)
    monkeypatch.chdir(with_history)
    exec(code, results := {})
    assert set(results["scores"]["horizon"]) == {1}


def test_the_data_dictionary_is_whole_and_current():
    text = dictionary()
    assert not any(gap in text for gap in (": nan\n", ": None\n", "\nnan", "\nNone")), "a comment is missing"
    assert (ROOT / "docs" / "data-dictionary.md").read_text(encoding="utf-8") == f"{text}\n", (
        "run `make dictionary`"
    )


def comparable(rows):
    return sorted([str(round(c, 6) + 0 if isinstance(c, float) else c) for c in row] for row in rows)


@pytest.mark.slow
def test_duckdb_1_4_gives_the_same_answers(with_history, tmp_path):
    old = TOOLS / "duckdb-1.4"
    if not old.is_dir():
        lacking("DuckDB 1.4")
    queries = [
        *(f"from {table}" for (table,) in query(with_history, TABLES)),
        *(f"from {macro}(now())" for macro in ("cases_as_of", "drivers_as_of", "daily_drivers_as_of")),
        *(path.read_text(encoding="utf-8") for path in SQL.glob("examples/*.sql")),
        "select comment from duckdb_columns() where not internal and schema_name = 'main'",
    ]
    client = sys.executable, "-c", OLD_CLIENT, with_history / "warehouse.duckdb", tmp_path / "answers"
    execute(*client, *queries, env=os.environ | {"PYTHONPATH": str(old)})

    for sql, rows in zip(queries, pickle.loads((tmp_path / "answers").read_bytes()), strict=True):
        assert comparable(rows) == comparable(query(with_history, sql)), sql
