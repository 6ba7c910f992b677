select run_id, command, started_at, finished_at, status, message from runs order by run_id desc limit 8
