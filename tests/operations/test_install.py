"""Installs into new environments outside the checkout. They borrow this one's heavy dependencies."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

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


def test_the_wheel_runs_the_demo(source, tmp_path):
    execute(sys.executable, "-m", "build", "--outdir", tmp_path, source, env=CLEAN)
    (wheel,) = tmp_path.glob("*.whl")
    install(tmp_path / "venv", wheel, source)("demo", tmp_path / "demo")

    assert list(tmp_path.glob("demo/bulletins/*/*.pdf"))
    assert query(tmp_path / "demo", "select count(*) > 0 from forecasts where issued") == [(True,)]


def test_a_git_url_gives_a_bulletin_in_chinese(source, tmp_path):
    workspace = make_workspace(tmp_path / "workspace", settings='[bulletin]\nlanguage = "zh"')
    install(tmp_path / "venv", f"git+{source.as_uri()}", source)("run", "-w", workspace)

    (pdf,) = workspace.glob("bulletins/2023-12/*.pdf")
    assert "2023年12月" in PdfReader(pdf).pages[0].extract_text().replace(" ", "")
