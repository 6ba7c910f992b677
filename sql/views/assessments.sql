create or replace view assessments as
select
    assessment_id,
    run_id,
    origin,
    version is not null as issued,
    version,
    row_number() over (partition by origin order by version desc nulls last, assessment_id desc) = 1 as shown,
    settings,
    load_id
from history.assessments;

comment on view assessments is 'One row each time a month''s alerts, signals, thresholds and test of drivers were stored.';
comment on column assessments.assessment_id is 'The key of history.alerts, history.signals, history.thresholds and history.driver_skill.';
comment on column assessments.shown is
    'True for the one behind the views: the latest issued version, else the latest retrospective one.';
comment on column assessments.settings is 'The [signals] settings, as JSON.';
