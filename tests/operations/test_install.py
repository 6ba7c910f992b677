"""Installs into new environments outside the checkout. They borrow this one's heavy dependencies."""

import os
import re
import shutil
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pandas as pd
import pytest
from pypdf import PdfReader

from tests.support.programs import ROOT, execute
from tests.support.workspaces import make_workspace, query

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
    """Also checks that every file has arrived, so what runs from one install runs from the other."""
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


@pytest.fixture
def from_wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    execute(sys.executable, "-m", "build", "--outdir", folder, source, env=CLEAN)
    return install(folder / "venv", next(folder.glob("*.whl")), source)


@pytest.fixture
def from_git(source, tmp_path_factory):
    return install(tmp_path_factory.mktemp("git"), f"git+{source.as_uri()}", source)


@pytest.mark.slow
def test_the_wheel_runs_the_demo_with_the_pretrained_weights(from_wheel, tmp_path):
    from_wheel("demo", tmp_path)

    assert list(tmp_path.glob("bulletins/*/*.pdf"))
    assert ("neural_pooled",) in query(tmp_path, "select distinct model from forecasts where issued")
    assert query(tmp_path, "select model, message from model_fits where status = 'failed'") == []


@pytest.mark.slow
def test_from_git_it_writes_a_real_panel_s_bulletin_in_chinese(from_git, shared, tmp_path):
    cases = pd.read_csv(shared / "benchmark/panels/china.csv").query("disease in ['Brucellosis', 'HFRS']")
    from_git("run", "-w", make_workspace(tmp_path, cases, settings='[bulletin]\nlanguage = "zh"'))

    (pdf,) = tmp_path.glob("bulletins/2026-04/*.pdf")
    assert "2026年4月" in PdfReader(pdf).pages[0].extract_text().replace(" ", "")


def test_the_image_is_given_all_that_the_wheel_needs():
    allowed = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M)
    assert {*SHIPPED_AT, "pyproject.toml", "README.md"} <= set(allowed)


def test_what_is_imported_is_declared_and_nothing_else():
    def plain(requirement):
        return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-").removesuffix("-cpu")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        one for name, extra in project["optional-dependencies"].items() if name != "dev" for one in extra
    ]
    graph = grimp.build_graph(*PACKAGES, include_external_packages=True, cache_dir=None)
    modules = {name.split(".")[0] for name in graph.modules} - {*PACKAGES, *sys.stdlib_module_names}
    providers = {"chronos": ["chronos-forecasting"]} | packages_distributions()  # an extra may be absent
    imported = {plain(providers.get(module, [module])[0]) for module in modules}
    assert imported | {"pytz"} == set(map(plain, project["dependencies"] + extras))
