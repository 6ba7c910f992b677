update history.runs set finished_at = now(), status = $status, message = $message where run_id = $run_id
