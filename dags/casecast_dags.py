"""casecast's Airflow DAGs. Each task runs the `casecast` command in the service's own environment.

CASECAST_WORKSPACE names the workspace folder, and CASECAST_COMMAND the command (by default `casecast`).
"""

import json
import os
import shlex
import subprocess
import tempfile
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import psutil  # comes with Airflow
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import (
    CronTriggerTimetable,
    Param,
    PokeReturnValue,
    TriggerRule,
    dag,
    get_current_context,
    task,
    task_group,
)
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

FAILED = 1
WRONG_USAGE = 2
NOT_ARRIVED = 75
HELD = 76


class CommandError(Exception):
    def __init__(self, code: int, complaint: str) -> None:
        super().__init__(complaint or f"casecast ended with code {code}.")
        self.code = code


class FinalError(AirflowFailException):
    """A command's failure that trying again cannot help."""

    def __init__(self, code: int, complaint: str) -> None:
        super().__init__(complaint)
        self.code = code


def casecast(subcommand: str, *arguments: str, **options: str | bool | None) -> str:
    """Run the command without a shell, copy what it prints to the log, and return its output."""
    if not (workspace := os.environ.get("CASECAST_WORKSPACE")):
        raise AirflowFailException("Set CASECAST_WORKSPACE to the workspace folder.")
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in {"workspace": workspace, **options}.items()
        if value
    ]
    command = [*shlex.split(os.environ.get("CASECAST_COMMAND") or "casecast"), subcommand, *flags]
    code, output, complaint = _execute([*command, "--", *arguments])
    print(output)
    if code == WRONG_USAGE:
        raise FinalError(code, complaint)
    if code:
        raise CommandError(code, complaint)
    return output


def _environment() -> dict[str, str]:
    try:
        context = get_current_context()
    except RuntimeError:  # outside a task
        return dict(os.environ)
    quiet = {"CASECAST_ALERTS": "off"} if context["dag_run"].run_type == "backfill" else {}
    return {**os.environ, "CASECAST_TASK": context["task"].task_id, **quiet}


def _execute(command: list[str]) -> tuple[int, str, str]:
    last_lines: deque[str] = deque(maxlen=30)
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as output,
        subprocess.Popen(
            command, stdout=output, stderr=subprocess.PIPE, encoding="utf-8", env=_environment()
        ) as process,
    ):
        try:
            for line in process.stderr or ():
                print(line, end="")
                last_lines.append(line)
            process.wait()
        except BaseException:
            # A task that times out takes the command's workers with it. A killed stage resumes.
            for member in process, *psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            raise
        output.seek(0)
        return process.returncode, output.read().strip(), "".join(last_lines).strip()


def stage(name: str, **options: str | bool | None) -> None:
    get_current_context()["label"] = options.get("source") or options.get("audience") or options.get("output")
    casecast(name, **options)


def tell_operator(context: dict) -> None:
    """Of a task whose command did not end by itself. One that did has told the operator."""
    run, error = context["dag_run"], context.get("exception")
    if run.run_type != "backfill" and getattr(error, "code", None) not in (
        FAILED,
        WRONG_USAGE,
        NOT_ARRIVED,
        HELD,
    ):
        subject = f"casecast: {context['task'].task_id} failed in run {run.run_id}"
        with suppress(CommandError):  # it is in the log
            casecast("alert", subject, "The task was killed, ran out of time or broke down. See its log.")


# Without a workspace the DAGs still load, unscheduled, and their tasks say what is missing.
SCHEDULE = json.loads(casecast("schedule")) if os.environ.get("CASECAST_WORKSPACE") else {}
TASK_DEFAULTS = {
    "retries": SCHEDULE.get("retries", 0),
    "retry_delay": timedelta(minutes=SCHEDULE.get("retry_minutes", 0)),
    "execution_timeout": timedelta(hours=SCHEDULE.get("timeout_hours", 1)),
}


@task
def names(of: str) -> list[str]:
    return json.loads(casecast("plan"))[of]


@task(map_index_template="{{ label }}")
def ingest(source: str) -> None:
    stage("ingest", source=source)


@task.sensor(
    mode="reschedule",
    poke_interval=timedelta(hours=SCHEDULE.get("check_every_hours", 1)),
    timeout=timedelta(days=60),  # the command enforces the deadline
    trigger_rule=TriggerRule.ALL_DONE,
)
def wait_for_cases(sources: list[str] | None) -> PokeReturnValue:
    """Returns the month to report on. Only a scheduled run waits; a person gets the answer at once."""
    if sources is None:
        raise AirflowSkipException("The settings could not be read.")
    context = get_current_context()
    run = context["dag_run"]
    scheduled_at = run.logical_date if run.run_type in ("scheduled", "backfill") else None
    options = {
        "month": context["params"]["month"],
        "scheduled_at": scheduled_at and f"{scheduled_at:%Y-%m-%dT%H:%M:%S%z}",
    }
    if context["task_reschedule_count"]:
        for source in sources:
            with suppress(CommandError):  # a broken file may be mended before the deadline
                stage("ingest", source=source)
    try:
        if run.run_type != "backfill":
            casecast("review", **{name: context["params"][name] for name in ("month", "correct", "accept")})
        return PokeReturnValue(True, casecast("month", **options))
    except CommandError as error:
        in_time = scheduled_at and datetime.now(UTC) < scheduled_at + timedelta(days=SCHEDULE["wait_days"])
        if run.run_type == "scheduled" and (error.code == NOT_ARRIVED or (error.code == HELD and in_time)):
            return PokeReturnValue(False)
        raise FinalError(error.code, str(error)) from None


@task
def forecast(month: str) -> None:
    stage("forecast", month=month, correct=get_current_context()["params"]["correct"])


@task(map_index_template="{{ label }}")
def report(month: str, audience: str) -> None:
    stage("report", month=month, audience=audience)


@task(map_index_template="{{ label }}")
def send(month: str, audience: str) -> None:
    context = get_current_context()
    if context["dag_run"].run_type == "backfill":
        raise AirflowSkipException("A backfill mails nobody.")
    stage("send", month=month, audience=audience, mail_correction=context["params"]["mail_correction"])


@task(map_index_template="{{ label }}")
def deliver(month: str, output: str) -> None:
    if get_current_context()["dag_run"].run_type == "backfill":
        raise AirflowSkipException("A backfill sends nothing.")
    stage("deliver", month=month, output=output)


@task(trigger_rule=TriggerRule.ALL_DONE)
def publish() -> None:
    stage("publish")


@task_group
def bulletin(month: str, audience: str) -> None:
    report(month, audience) >> send(month, audience)


@dag(
    schedule=CronTriggerTimetable(SCHEDULE["cron"], timezone=SCHEDULE["timezone"]) if SCHEDULE else None,
    catchup=False,
    max_active_runs=2,  # a person's run with `accept` must not queue behind the one that waits for it
    max_active_tasks=1,  # stages queue on one lock, so a second task could only wait
    default_args=TASK_DEFAULTS | {"on_failure_callback": tell_operator},
    params={
        "month": Param(None, type=["null", "string"], description="YYYY-MM; by default the newest."),
        "correct": Param(False, type="boolean", description="Issue a new version of a changed month."),
        "mail_correction": Param(False, type="boolean", description="Mail that version to everyone."),
        "accept": Param(False, type="boolean", description="Issue a held month as it is."),
    },
    tags=["casecast"],
)
def casecast_monthly() -> None:
    """Loads the sources, waits for the cases, forecasts, mails the bulletins and feeds the outputs."""
    case_sources = names.override(task_id="case_sources")("case_sources")
    driver_sources = names.override(task_id="driver_sources")("driver_sources")
    audiences = names.override(task_id="audiences")("audiences")
    cases = ingest.override(task_id="ingest_cases").expand(source=case_sources)
    month = wait_for_cases(case_sources)
    drivers = ingest.override(task_id="ingest_drivers").expand(source=driver_sources)
    drivers_tried = EmptyOperator(task_id="drivers_tried", trigger_rule=TriggerRule.ALL_DONE)
    forecasts = forecast(month)
    bulletins = bulletin.partial(month=month).expand(audience=audiences)
    bulletins_tried = EmptyOperator(task_id="bulletins_tried", trigger_rule=TriggerRule.ALL_DONE)
    outputs = names.override(task_id="outputs")("outputs")
    deliveries = deliver.partial(month=month).expand(output=outputs)

    cases >> month >> driver_sources
    drivers >> drivers_tried >> forecasts >> [audiences, outputs]
    bulletins >> bulletins_tried >> deliveries
    [bulletins, deliveries] >> publish()
    # A run takes the state of its last tasks, and `publish` succeeds after failures too.
    outcome = EmptyOperator(task_id="outcome", trigger_rule=TriggerRule.NONE_FAILED)
    [cases, forecasts, bulletins, deliveries] >> outcome


@dag(
    schedule=None,
    max_active_runs=1,
    default_args=TASK_DEFAULTS,
    params={
        "origins": Param("", type="string", description="Months as YYYY-MM, or a range FIRST:LAST."),
        "models": Param(
            None, type=["null", "string"], description="a,b,…; by default those in the settings."
        ),
    },
    tags=["casecast"],
)
def casecast_backfill() -> None:
    """Forecasts from past origins, scores them against the latest counts, and publishes. Mails nobody."""

    @task
    def backtest() -> None:
        params = get_current_context()["params"]
        stage("backtest", origins=params["origins"], models=params["models"])

    backtest()


casecast_monthly()
casecast_backfill()
