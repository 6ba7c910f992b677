-- The last load up to this one that changed anything in a snapshot.
select coalesce(max(load_id), 0)
from (
    select load_id from history.loads where rows_changed > 0
    union all select load_id from history.judgements
    union all select load_id from history.totals
    union all select load_id from history.series_events
)
where load_id <= $load
