-- Loads, and what they stored.

-- name: last_load
select coalesce(max(load_id), 0) as load_id from history.loads

-- name: loads_up_to
select source, load_id, last_month, loaded_at from history.loads where load_id <= $load order by load_id

-- name: last_change
-- The last load up to this one that changed anything in a snapshot.
select coalesce(max(load_id), 0)
from (
    select load_id from history.loads where status = 'loaded'
    union all select load_id from private.reports
    union all select load_id from private.interpretations
    union all select load_id from history.judgements
    union all select load_id from history.totals
    union all select load_id from history.series
)
where load_id <= $load

-- name: submitted
select source, location, target, origin, horizon, quantiles
from history.submissions
where source = $source and origin in (select unnest($origins::date[])) and load_id <= $load
qualify row_number() over (partition by location, target, origin, horizon order by load_id desc) = 1 and not withdrawn

-- name: loaded_state
-- Differs between any two states of the loads. A store that was restored gives out the same numbers again,
-- and one that was made from the analysts' copy lacks the private rows.
select concat_ws(
    ' ',
    max(load_id),
    epoch_us(arg_max(loaded_at, load_id)),
    (select count(*) from private.reports),
    (select count(*) from private.interpretations),
    (select count(*) from private.source_memories)
) as state
from history.loads

-- name: report_versions
-- Totals that were stored as counts go unused once the settings are there to add them up.
select
    region, disease, start, step, reported, form, columns(['cases', 'deaths', 'admissions', 'tests'])::double,
    population, incomplete, estimated, source, withdrawn, load_id
from private.reports
where load_id <= $load and (source <> 'totals' or $with_totals)

-- name: residents
select region, month, population, source
from private.residents
where load_id <= $load and (source <> 'totals' or $with_totals)
qualify row_number() over (partition by region, month order by load_id desc) = 1 and not withdrawn

-- name: group_residents
select region, age_group, sex, month, population, source
from private.group_residents
where load_id <= $load
qualify row_number() over (partition by region, age_group, sex, month order by load_id desc) = 1 and not withdrawn

-- name: interpretation
select arg_max_null(settings, load_id) from private.interpretations where load_id <= $load

-- name: totals
select role, name, parts, parts_known, basis from history.totals_at($load) order by role, name

-- name: marked_totals
-- Schema 1 stored no parts.
select distinct 'region' as role, region as name from history.judgements_at($load) where region_total
union
select distinct 'disease', disease from history.judgements_at($load) where disease_total

-- name: former_series
select members, arg_max(series_id, load_id) as series_id, arg_max(restated_at, load_id) as restated_at
from history.series
where not withdrawn
group by members

-- name: last_series_id
select coalesce(max(series_id), 0) from history.series

-- name: series_spans
-- Several times quicker than through the view `cases`, since few counts are ever taken back.
with spans as (
    select region, disease, max(month) as month
    from history.cases as counts
    anti join (from history.cases where withdrawn or cases is null) as gone
        on gone.region = counts.region and gone.disease = counts.disease and gone.month = counts.month
        and gone.load_id >= counts.load_id
    group by region, disease
)

select
    region, disease, month as last_month,
    coalesce(region_total or disease_total, false) as is_total,
    coalesce(retired, false) as retired
from spans
left join history.judgements_at(history.load_at('infinity')) using (region, disease, month)
left join history.series_at(history.load_at('infinity')) using (region, disease)

-- name: source_freshness
select
    source,
    arg_max(status, load_id) as status,
    arg_max_null(message, load_id) as message,
    arg_max(loaded_at, load_id) filter (status <> 'failed') as read_at,
    arg_max(loaded_at, load_id) filter (status = 'loaded') as changed_at,
    strftime(arg_max(last_month, load_id), '%Y-%m') as last_month
from loads
group by source

-- name: source_recollection
select
    (select arg_max(memory, load_id) from private.source_memories where source = $source) as memory,
    (select arg_max(files, load_id) from history.file_orders where source = $source) as file_order,
    (select arg_max(settings, load_id) from private.source_settings where source = $source) as settings

-- name: unjudged_loads
select load_id, has_totals from private.unjudged_loads where not done order by load_id

-- name: mark_judged
update private.unjudged_loads set done = true where load_id = $load

-- name: first_lost_load
select min(load_id)
from (select load_id from history.cases union all select load_id from history.population)
where load_id > $known

-- name: forget_reports
-- With the next two: from the load `first` on, the archive has only what the analysts' copy has.
delete from private.reports where load_id >= getvariable('first');
delete from private.residents where load_id >= getvariable('first');
delete from private.group_residents where load_id >= getvariable('first');
insert into private.interpretations values (null, getvariable('first'));

-- name: inherit_reports
insert into private.reports by name
with monthly as (
    select * exclude (known_at), false as withdrawn, getvariable('first') as load_id from history.cases_at(getvariable('first'))
    union all by name
    select * exclude (known_at, run_id) from history.cases where load_id > getvariable('first')
),

inherited as (
    select * exclude (month), month as start, 'month' as step, 'count' as form from monthly
),

own as (
    from private.reports
    qualify row_number() over (partition by region, disease, start, step, reported, form order by load_id desc) = 1
)

select * replace (true as withdrawn, getvariable('first') as load_id)
from own
anti join (from inherited where load_id = getvariable('first')) as same using (region, disease, start, step, form)
where not withdrawn
union all by name
select * from inherited
order by load_id;

-- name: inherit_residents
insert into private.residents by name
with inherited as (
    select *, false as withdrawn, getvariable('first') as load_id from history.population_at(getvariable('first'))
    union all by name
    select * exclude (known_at, run_id) from history.population where load_id > getvariable('first')
),

own as (
    from private.residents qualify row_number() over (partition by region, month order by load_id desc) = 1
)

select * replace (true as withdrawn, getvariable('first') as load_id)
from own
anti join (from inherited where load_id = getvariable('first')) as same using (region, month)
where not withdrawn
union all by name
select * from inherited
order by load_id;

-- name: rereadings
select load_id from history.loads where reread and load_id > $since order by load_id
