update history.runs set status = 'interrupted' where status = 'running';

insert into history.runs (run_id, command, started_at, status, settings, release)
select coalesce(max(run_id), 0) + 1, $command, now(), 'running', $settings, $release
from history.runs
returning run_id;
