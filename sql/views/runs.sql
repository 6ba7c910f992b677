create or replace view runs as
select run_id, command, started_at, finished_at, status, message, settings, release
from history.runs;

comment on view runs is 'One row per command that wrote to the store.';
comment on column runs.command is 'The command: run, backtest, or one stage of a run.';
comment on column runs.started_at is 'When the command began.';
comment on column runs.finished_at is 'When it ended; NULL if it was killed.';
comment on column runs.status is 'running, succeeded, failed, waiting (the month had not arrived) or interrupted.';
comment on column runs.message is 'Why it failed.';
comment on column runs.settings is 'The [forecast] settings in force, as JSON.';
comment on column runs.release is 'The version of casecast.';
