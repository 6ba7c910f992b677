import io
import shutil
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from croniter import croniter
from pypdf import PdfReader

from casecast.runs import workspace_lock
from casecast.workspace import Workspace
from tests.support.airflow import airflow, environment, mailpit
from tests.support.dhis2 import TOKEN, dhis2_server, output_settings
from tests.support.files import stored
from tests.support.mail import TEAM, attachment, mail_settings
from tests.support.programs import CASECAST, execute, wait_for
from tests.support.workspaces import case_table, make_workspace, query, seasonal_counts

pytestmark = pytest.mark.slow

OPERATOR = "operator@example.org"
ZONE = ZoneInfo("Etc/GMT+12")  # the last zone, so a month that is over there is over everywhere
AWKWARD = "-Clinics {{ 1/0 }} $(id); 诊所"
MONTHLY = "dags/casecast_monthly"


def pdf_text(message):
    pages = PdfReader(io.BytesIO(attachment(message, "application/pdf"))).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    execute("airflow", "db", "migrate", env=environment(folder, ""))
    return folder


@pytest.fixture
def home(migrated, tmp_path):
    """A folder for Airflow, with an empty database."""
    return shutil.copytree(migrated, tmp_path / "airflow", ignore=shutil.ignore_patterns("*.cfg", "logs"))


def test_dags_test_mails_the_pdf_and_a_failure_reaches_the_operator(tmp_path, home, inbox):
    outputs = '[[outputs]]\nto = "folder"\npath = "share"\n'
    schedule = f'[schedule]\nretries = 0\noperator = ["{OPERATOR}"]\n'
    second = f'[[audiences]]\nname = "{AWKWARD}"\nto = ["clinics@example.org"]'
    workspace = make_workspace(
        tmp_path / "work space", settings=outputs + schedule + mail_settings(inbox.port) + second
    )
    inbox.refused = {"clinics@example.org"}
    env = environment(home, workspace)

    execute("airflow", "dags", "test", "casecast_monthly", env=env, code=1)

    received = dict(inbox.received)
    assert sorted(inbox.recipients) == sorted([*TEAM, OPERATOR])
    assert "December 2023" in pdf_text(received[TEAM[0]])
    assert "bulletin.send failed" in received[OPERATOR]["Subject"]
    assert f"Mail to {AWKWARD}, 1 recipient(s)" in received[OPERATOR].get_content()
    assert sorted(query(workspace, "select status from deliveries")) == [("failed",)] + [("sent",)] * 4
    assert len(pd.read_parquet(workspace / "share/forecasts.parquet")) == 3


def test_the_dag_retries_a_failed_output_after_the_mail_has_gone(tmp_path, home, inbox):
    with dhis2_server() as dhis2:
        settings = '[regions.North]\ncode = "N1"\n[schedule]\nretries = 1\nretry_minutes = 0\n'
        workspace = make_workspace(
            tmp_path / "w", settings=settings + mail_settings(inbox.port) + output_settings(dhis2.url)
        )
        mailed, dhis2.unknown_units = [], {"N1"}
        dhis2.after_import = lambda _: (mailed.append(len(inbox.recipients)), dhis2.unknown_units.clear())
        env = environment(home, workspace) | {"CASECAST_DHIS2_TOKEN": TOKEN}
        execute("airflow", "dags", "test", "casecast_monthly", env=env)
    assert (mailed, len(dhis2.values)) == ([len(TEAM)] * 2, 10)
    assert query(workspace, "select status from deliveries where channel = 'dhis2'") == [("sent",)]


def test_a_task_that_hangs_is_killed_with_its_command(tmp_path, home):
    workspace = make_workspace(
        tmp_path / "workspace", settings="[schedule]\nretries = 0\ntimeout_hours = 0.002"
    )
    env = environment(home, workspace)
    command = "airflow", "dags", "test", "casecast_backfill", "--conf", '{"origins": "2023-01"}'
    with workspace_lock(Workspace.open(workspace)):  # left alive, the command would wait here for ever
        assert "Timeout" in execute(*command, env=env, code=1).stdout


def states(api, run):
    tasks = api("GET", f"{MONTHLY}/dagRuns/{run}/taskInstances")["task_instances"]
    return {task["task_id"]: task["state"] for task in tasks}


def only_run(api, kind):
    runs = wait_for(lambda: api("GET", f"{MONTHLY}/dagRuns?run_type={kind}")["dag_runs"], f"a {kind} run")
    assert len(runs) == 1
    return runs[0]["dag_run_id"]


def outcome(api, run, dag=MONTHLY):
    def ended():
        state = api("GET", f"{dag}/dagRuns/{run}")["state"]
        return state if state in ("success", "failed") else None

    return wait_for(ended, f"the end of {run}")


def waiting(api, run):
    def paused():
        state = states(api, run)["wait_for_cases"]
        assert state not in ("success", "failed", "skipped")
        return state == "up_for_reschedule"

    wait_for(paused, "the sensor")


def test_scheduled_manual_and_backfill_runs_each_report_the_expected_month(tmp_path):
    start = (datetime.now(ZONE) - timedelta(minutes=1)).replace(second=0, microsecond=0)
    cron = f"{start.minute} {start.hour} {start.day} * *"
    due = pd.Period(start.date(), "M") - 1
    cases = case_table(seasonal_counts(), last=str(due))
    workspace = tmp_path / "workspace"

    def configure(cases, *, wait_days=1, to=TEAM[:1]):
        settings = f"""
[[sources]]
name = "rainfall"
kind = "weather"
path = "rain.csv"

[schedule]
cron = "{cron}"
timezone = "{ZONE}"
wait_days = {wait_days}
check_every_hours = 0.003  # any sooner, and a busy Airflow takes the last check's end for this one's
retries = 1
retry_minutes = 0
operator = ["{OPERATOR}"]

[[outputs]]
to = "folder"
path = "share"
"""
        make_workspace(tmp_path / "draft", cases, settings=settings + mail_settings(mail.port, to=to))
        workspace.mkdir(exist_ok=True)
        for path in (tmp_path / "draft").iterdir():
            path.replace(workspace / path.name)  # a running task must not read half a file

    with mailpit(tmp_path) as mail:
        configure(cases[:-1])
        cases[["region", "month"]].assign(rain=range(len(cases))).to_csv(workspace / "rain.csv", index=False)
        execute(CASECAST, "ingest", "-w", workspace)
        (workspace / "rain.csv").unlink()
        with airflow(tmp_path, workspace) as api:
            wait_for(lambda: api("GET", "dags")["total_entries"] == 2, "the DAGs")
            for dag in MONTHLY, "dags/casecast_backfill":
                api("PATCH", dag, is_paused=False)

            # The cases are late: the run waits, gives up at the deadline, and tells only the operator.
            scheduled = only_run(api, "scheduled")
            waiting(api, scheduled)
            assert (
                datetime.fromisoformat(api("GET", f"{MONTHLY}/dagRuns/{scheduled}")["logical_date"]) == start
            )
            assert not mail.messages()
            configure(cases[:-1], wait_days=0)
            assert outcome(api, scheduled) == "failed"
            wait_for(mail.messages, "the alert")
            assert len(mail.messages()) == 1
            assert f"The cases for {due} had not arrived" in mail.latest_text(OPERATOR)

            # Started again, it gets them while waiting. The dead driver source stops nothing.
            configure(cases[:-1])
            api("POST", f"{MONTHLY}/dagRuns/{scheduled}/clear", dry_run=False)
            waiting(api, scheduled)
            early = cases.assign(cases=[*cases["cases"][:-1], cases["cases"].iloc[-1] // 6])
            configure(early)
            wait_for(lambda: len(mail.messages()) > 1, "the notice of the hold")
            assert f"The bulletin for {due} is held" in mail.latest_text(OPERATOR)
            reviews = "select count(*) from runs where command = 'review' and message like '%held%'"
            wait_for(lambda: stored(workspace, reviews)[0][0] > 1, "a second review")
            waiting(api, scheduled)
            assert len(mail.messages()) == 2
            configure(cases)
            assert outcome(api, scheduled) == "success"
            assert states(api, scheduled)["ingest_drivers"] == "failed"
            assert query(workspace, "select count(*) from loads where status = 'failed'") == [(2,)]
            assert "rain.csv" in mail.latest_text(OPERATOR)
            (subject,) = mail.subjects(TEAM[0])
            assert due.strftime("%B %Y") in subject
            assert "rainfall" in pdf_text(mail.latest(TEAM[0]))

            # Backfills work on past months and mail nobody, not even a new recipient or the operator.
            configure(cases, to=TEAM[:2])
            mailed = len(mail.messages())
            earlier = croniter(cron, start).get_prev(datetime)
            dates = {"from_date": earlier.isoformat(), "to_date": (earlier + timedelta(hours=1)).isoformat()}
            api("POST", "backfills", dag_id="casecast_monthly", **dates)
            backfill = only_run(api, "backfill")
            assert outcome(api, backfill) == "success"
            assert states(api, backfill)["bulletin.send"] == states(api, backfill)["deliver"] == "skipped"
            assert list(workspace.glob(f"bulletins/{pd.Period(earlier.date(), 'M') - 1}/*-retrospective.pdf"))
            origins = {"origins": f"{due - 31}:{due - 30}"}
            run = api("POST", "dags/casecast_backfill/dagRuns", logical_date=None, conf=origins)["dag_run_id"]
            assert outcome(api, run, "dags/casecast_backfill") == "success"
            assert query(
                workspace, "select distinct issued from forecasts where origin = ?", f"{due - 31}-01"
            ) == [(False,)]
            assert len(mail.messages()) == mailed

            # A manual trigger takes the newest month, and mails only those who have not had it.
            manual = api("POST", f"{MONTHLY}/dagRuns", logical_date=None)["dag_run_id"]
            assert outcome(api, manual) == "success"
            assert mail.subjects(TEAM[0]) == mail.subjects(TEAM[1]) == [subject]

            # A doubtful correction fails with one notice, and goes out when it is accepted.
            configure(early.assign(cases=early["cases"] * 3), to=TEAM[:2])
            options = {"correct": True, "mail_correction": True}
            for accept, state in (False, "failed"), (True, "success"):
                conf = options | {"accept": accept}
                run = api("POST", f"{MONTHLY}/dagRuns", logical_date=None, conf=conf)["dag_run_id"]
                assert (outcome(api, run), len(mail.subjects(TEAM[0]))) == (state, 1 + accept)
            assert sum("correction" in subject for subject in mail.subjects(OPERATOR)) == 1
            assert not any("wait_for_cases" in one and "manual" in one for one in mail.subjects(OPERATOR))
    assert query(workspace, "select distinct strftime(origin, '%Y-%m') from forecasts where issued") == [
        (str(due),)
    ]
