create or replace view late_reports as
select region, disease, month, method, cases, origin, version, audience, run_id
from history.late_reports;

comment on view late_reports is
    'One row per bulletin (origin, version, audience) and count of an earlier month whose alert it reports.';
comment on column late_reports.method is 'Its `reason`, as in `alerts`; in older bulletins, its method in `signals`.';
comment on column late_reports.cases is 'The month''s cases, as the bulletin knew them.';
comment on column late_reports.origin is 'The month that the bulletin reports on.';
