"""Installs into new environments outside the checkout. They borrow this one's heavy dependencies."""

import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest
from pypdf import PdfReader

from tests.support.programs import ROOT, execute
from tests.support.workspaces import make_workspace, query

pytestmark = pytest.mark.slow

PACKAGES = "casecast", "etl", "forecasting", "reports", "warehouse"
SHIPPED_AT = {name: name for name in PACKAGES} | {"sql": "warehouse/sql", "dags": "casecast/dags"}
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree's files as a repository of their own."""
    folder = tmp_path_factory.mktemp("source")
    listing = execute("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout
    for name in filter(lambda name: (ROOT / name).is_file(), listing.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    identity = "-c", "user.name=Tests", "-c", "user.email=tests@example.org", "-c", "commit.gpgsign=false"
    for step in ["init"], ["add", "."], ["commit", "-m", "Snapshot"]:
        execute("git", *identity, *step, cwd=folder)
    return folder


def install(folder, requirement, source):
    execute(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin" / "python"
    execute(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement, env=CLEAN)
    (site,) = folder.glob("lib/*/site-packages")
    # A folder named in a .pth file comes after the new one, and its own link to the checkout is not followed.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    for name, place in SHIPPED_AT.items():
        files = [path for path in (source / name).rglob("*") if path.is_file()]
        assert files
        assert [path for path in files if not (site / place / path.relative_to(source / name)).exists()] == []

    def casecast(*arguments):
        return execute(folder / "bin" / "casecast", *arguments, cwd=folder, env=CLEAN).stdout

    dags = Path(casecast("dags").strip())
    assert dags.is_relative_to(site.resolve())
    assert dags.exists()
    return casecast


@pytest.fixture(scope="module")
def from_wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    execute(sys.executable, "-m", "build", "--outdir", folder, source, env=CLEAN)
    return install(folder / "venv", next(folder.glob("*.whl")), source)


@pytest.fixture(scope="module")
def from_git(source, tmp_path_factory):
    return install(tmp_path_factory.mktemp("git"), f"git+{source.as_uri()}", source)


@pytest.fixture(params=["from_wheel", "from_git"])
def installed(request):
    return request.getfixturevalue(request.param)


def test_it_runs_the_demo(installed, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp() / "installed-demo"  # the second install reuses the first's fits
    shutil.rmtree(folder / "bulletins", ignore_errors=True)
    installed("demo", folder)

    assert list(folder.glob("bulletins/*/*.pdf"))
    assert query(folder, "select count(*) > 0 from forecasts where issued") == [(True,)]


def test_it_writes_a_real_panel_s_bulletin_in_chinese(installed, shared, tmp_path):
    cases = pd.read_csv(shared / "benchmark/panels/china.csv").query("disease in ['Brucellosis', 'HFRS']")
    installed("run", "-w", make_workspace(tmp_path, cases, settings='[bulletin]\nlanguage = "zh"'))

    (pdf,) = tmp_path.glob("bulletins/2026-04/*.pdf")
    assert "2026年4月" in PdfReader(pdf).pages[0].extract_text().replace(" ", "")


def test_the_image_is_given_all_that_the_wheel_needs():
    allowed = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M)
    assert {*SHIPPED_AT, "pyproject.toml", "README.md"} <= set(allowed)
