insert into history.delivery_events
select coalesce(max(event_id), 0) + 1, $run_id, $origin, $version, $audience, $recipient_id, $status, $message, now()
from history.delivery_events
returning event_id
