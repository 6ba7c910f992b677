create or replace view deliveries as
select origin as month, version, audience, recipient_id, status, message, recorded_at, run_id, event_id, channel
from history.delivery_events
qualify event_id = max(event_id) over (partition by origin, version, audience, recipient_id);

comment on view deliveries is 'One row per bulletin (month, version, audience) and recipient, and per month, version and output.';
comment on column deliveries.audience is 'The name of the audience, or of the output.';
comment on column deliveries.channel is 'mail, or the kind of output: dhis2 or folder.';
comment on column deliveries.month is 'The month that the bulletin reports on.';
comment on column deliveries.version is 'The bulletin''s version: 1, then one more for each correction.';
comment on column deliveries.recipient_id is 'Stands for one mail address, and does not reveal it. An output has its channel here.';
comment on column deliveries.status is 'sent (the server took it), failed, held (waits for approval) or unknown (it may or may not have left).';
comment on column deliveries.message is 'Why it was not sent.';
comment on column deliveries.recorded_at is 'When the status was recorded.';
comment on column deliveries.run_id is 'The run that recorded the status; see `runs`.';
comment on column deliveries.event_id is 'The last of this delivery''s rows in `history.delivery_events`, which keeps every attempt.';
