create or replace view signals as
with shown as (
    from history.signals inner join assessments using (assessment_id) where shown
)

select
    region,
    disease,
    origin as month,
    method,
    observed,
    expected,
    upper,
    observed > upper as exceeded,
    status,
    score,
    issued,
    version,
    nowcast
from history.renamed('shown', history.load_at('infinity'));

comment on view signals is
    'One row per region, disease, month reported on and method that applies: the latest issued version, else the latest retrospective one.';
comment on column signals.method is
    'farrington, watch_list, threshold or disruption. Months that earlier releases judged also have channel, above_forecast, long_absent, record, year_to_date, deaths and rapid_rise.';
comment on column signals.observed is
    'The month''s cases; for year_to_date those since January; for deaths the month''s deaths. NULL if late or apparently not reported.';
comment on column signals.nowcast is
    'What `observed` will probably come to, where more reports are expected; the status then rests on this. Otherwise NULL.';
comment on column signals.expected is 'What the method compares the count with. It is no forecast, and can be far off after an epidemic.';
comment on column signals.upper is 'The highest count that raises no signal. NULL if unknown, and for disruption, which looks for falls.';
comment on column signals.exceeded is 'Whether observed is above upper. A signal is also raised below it by `nowcast`.';
comment on column signals.status is 'new, ongoing, ended, none, or not_assessed (the count or its baseline is lacking).';
comment on column signals.score is 'For a new or ongoing signal, its size, from which `alerts.rank` is made; higher is first. Otherwise 0.';
