create or replace view loads as
select run_id, source, kind, status, rows_changed, last_month, message, attribution, loaded_at, load_id
from history.loads;

comment on view loads is 'One row per run and source, and a second, failed one where some files of forecasts were left out.';
comment on column loads.kind is 'cases, population, forecasts, weather, economy, pollutant, search or other.';
comment on column loads.status is 'loaded, unchanged or failed. A failed load stores nothing.';
comment on column loads.rows_changed is 'Values that were new, revised or withdrawn.';
comment on column loads.last_month is 'The last month in the source; NULL if it failed or was empty.';
comment on column loads.message is 'Why the load failed, or what was noted on the way.';
comment on column loads.attribution is 'The credit that the publisher asks for.';
comment on column loads.loaded_at is 'When the source was read.';
