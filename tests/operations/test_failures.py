"""The operator hears of every failure, once."""

import errno
import os
import resource
import shlex
import shutil
import signal
import sys
from datetime import timedelta

import pytest

from casecast.stages import monthly
from tests.support.airflow import environment
from tests.support.clock import clock_off_by
from tests.support.mail import TEAM, mail_settings
from tests.support.programs import CASECAST, ROOT, execute
from tests.support.workspaces import case_table, make_workspace, seasonal_counts

OPERATOR = "operator@example.org"


@pytest.fixture
def settings(inbox):
    return f'[schedule]\noperator = ["{OPERATOR}"]\n{mail_settings(inbox.port)}'


@pytest.fixture
def folder(issued, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return make_workspace(issued, settings=settings)


@pytest.fixture
def notices(inbox):
    return lambda: [message.get_content() for to, message in inbox.received if to == OPERATOR]


def break_stage(monkeypatch, error):
    def stage(*arguments):
        raise error

    monkeypatch.setattr(monthly, "ingest", stage)


def test_a_lost_store_is_told_once_a_month_and_stays_lost(casecast, folder, notices):
    shutil.rmtree(folder / "store")
    for command in "run", "run", "ingest", "review", "publish", "backup":
        casecast(command, "-w", folder, code=1)
    (notice,) = notices()
    assert "casecast recover" in notice
    with clock_off_by(timedelta(days=31)):
        casecast("run", "-w", folder, code=1)
    assert len(notices()) == 2
    assert not (folder / "store").exists()

    casecast("recover", "-w", folder)
    casecast("run", "-w", folder)
    shutil.rmtree(folder / "store")
    casecast("run", "-w", folder, code=1)
    assert len(notices()) == 3


def test_a_refused_reader_is_told_once_for_each_month(casecast, folder, settings, inbox, notices):
    inbox.refused = set(TEAM)
    casecast("run", "-w", folder, code=1)
    inbox.refused = {TEAM[0]}
    for command, code in ("run", 1), ("send", 1), ("publish", 0), ("send", 1):
        casecast(command, "-w", folder, code=code)
    make_workspace(folder, case_table([*seasonal_counts(), 90], last="2024-01"), settings=settings)
    for _ in range(2):
        casecast("run", "-w", folder, code=1)
    december, january = notices()
    assert "2023-12" in december
    assert "2024-01" in january
    assert "550 5.1.1" in january
    assert "@" not in january


def test_a_crash_is_told_without_its_text_and_again_after_a_success(casecast, folder, notices, monkeypatch):
    for told in 1, 2:
        with monkeypatch.context() as patch:
            for patient in "Ann", "Bob":
                break_stage(patch, KeyError(f"{patient} has HIV"))
                with pytest.raises(KeyError):
                    casecast("run", "-w", folder)
        assert len(notices()) == told
        casecast("run", "-w", folder)
    assert "KeyError in test_failures.py" in notices()[0]
    assert "HIV" not in notices()[0]


def test_a_crash_that_a_stage_contains_is_told_without_its_text(casecast, folder, notices, monkeypatch):
    monkeypatch.setattr("casecast.stages.writing.seen_by", lambda *arguments: {}["Ann has HIV"])
    casecast("run", "-w", folder, code=1)
    (notice,) = notices()
    assert "No bulletin for Province: KeyError" in notice
    assert "HIV" not in notice


def test_a_full_disk_is_one_failure_even_where_the_workspace_takes_no_note(
    casecast, folder, notices, monkeypatch
):
    shutil.rmtree(folder / "store/alerts", ignore_errors=True)
    for place in "store/alerts", ".alerts":
        (folder / place).touch()  # so no folder can be made there
    for file in "one", "another":
        break_stage(monkeypatch, OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), file))
        casecast("run", "-w", folder, code=1)
    (notice,) = notices()
    assert "No space left" in notice


@pytest.mark.slow
def test_a_disk_that_takes_no_byte_is_told_once(folder, notices):
    for command in "run", "run", "publish":
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))  # noqa: E731
        execute(CASECAST, command, "-w", folder, code=1, preexec_fn=limit)
    (notice,) = notices()
    assert "Free some disk space" in notice


@pytest.mark.slow
def test_a_killed_run_is_told_by_the_next(casecast, folder, notices):
    crash = sys.executable, "-m", "tests.support.crash", "casecast.stages.monthly:ingest", 1
    for told in 0, 1:
        execute(*crash, "run", "-w", folder, code=-signal.SIGKILL, cwd=ROOT)
        assert len(notices()) == told
    casecast("run", "-w", folder)
    (notice,) = notices()
    assert "was killed" in notice


@pytest.mark.slow
def test_airflow_tells_once_in_spite_of_retries(folder, settings, notices, tmp_path):
    make_workspace(
        folder, settings=settings.replace("[schedule]", "[schedule]\nretries = 1\nretry_minutes = 0")
    )
    env = environment(tmp_path / "airflow", folder) | {"PYTHONPATH": str(ROOT)}
    execute("airflow", "db", "migrate", env=env)
    crash = sys.executable, "-m", "tests.support.crash", "casecast.stages.forecast:forecast", "1"
    execute(
        "airflow",
        "dags",
        "test",
        "casecast_monthly",
        env=env | {"CASECAST_COMMAND": shlex.join(crash)},
        code=1,
    )
    shutil.rmtree(folder / "store")
    execute("airflow", "dags", "test", "casecast_monthly", env=env, code=1)
    killed, lost = notices()
    assert "was killed" in killed
    assert "casecast recover" in lost
    assert not (folder / "store").exists()


@pytest.mark.parametrize("mistake", ["colour = 1", "[unclosed", "[mail.oauth]"])
def test_wrong_settings_are_told_even_if_they_hide_the_operator(casecast, folder, settings, notices, mistake):
    casecast("plan", "-w", folder)
    make_workspace(folder, settings=f"{settings}\n{mistake}")
    for command in "run", "run", "plan":
        casecast(command, "-w", folder, code=2)
    (notice,) = notices()
    assert "casecast.toml: " in notice


def test_a_month_whose_file_is_refused_is_not_waited_for(casecast, folder, notices):
    (folder / "cases.csv").write_text("region,disease,month,cases\nNorth,Flu,2024-01,many\n")
    casecast("run", "-w", folder, "--month", "2024-01", code=1)
    assert "is not a number" in notices()[0]


def test_what_is_no_failure_is_not_told(casecast, folder, notices, monkeypatch):
    casecast("run", "-w", folder, "--month", "2024-01", code=75)
    casecast("run", "-w", folder, "--mnoth", code=2)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    casecast("run", "-w", folder, "--month", "June", code=2)
    assert not notices()


def test_a_held_month_is_told_by_the_review_alone(casecast, folder, settings, notices):
    make_workspace(folder, case_table([*seasonal_counts(), 1], last="2024-01"), settings=settings)
    for command, code in ("run", 1), ("review", 76), ("forecast", 1):
        casecast(command, "-w", folder, code=code)
    (notice,) = notices()
    assert "held" in notice


@pytest.mark.parametrize("loaded", [True, False])
def test_a_failed_source_of_cases_is_told_by_the_review_alone(
    casecast, folder, settings, notices, tmp_path, loaded
):
    folder = folder if loaded else make_workspace(tmp_path / "new", settings=settings)
    (folder / "cases.csv").unlink()
    for command in "ingest", "run", "run":
        casecast(command, "-w", folder, code=1)
    (notice,) = notices()
    assert "cases.csv" in notice


def test_one_source_that_loads_does_not_make_news_of_another(casecast, folder, settings, notices):
    make_workspace(
        folder, settings=f'[[sources]]\nname = "rain"\nkind = "weather"\npath = "rain.csv"\n{settings}'
    )
    for source, code in ("rain", 1), ("cases", 0), ("rain", 1):
        casecast("ingest", "-w", folder, "--source", source, code=code)
    (notice,) = notices()
    assert "rain.csv" in notice


def test_an_alert_that_could_not_leave_goes_with_the_next_run(casecast, folder, inbox, notices):
    inbox.refused = {TEAM[0], OPERATOR}
    assert "could not be told" in casecast("send", "-w", folder, code=1).err
    inbox.refused = {TEAM[0]}
    casecast("send", "-w", folder, code=1)
    assert len(notices()) == 1
