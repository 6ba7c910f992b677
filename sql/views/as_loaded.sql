-- Each table as it stood after a load. A key's newest row is its value, unless that row withdraws it.

-- By number, so that a load made under a fast clock counts as soon as a later one does.
create or replace macro history.load_at(moment) as (
    select max(load_id) from history.loads where loaded_at <= cast(moment as timestamptz)
);

create or replace macro history.cases_at(last_load) as table
select region, disease, month, cases, deaths, admissions, tests, population, estimated, incomplete, source, known_at
from history.cases
where load_id <= last_load
qualify row_number() over (partition by region, disease, month order by load_id desc) = 1 and not withdrawn;

create or replace macro history.judgements_at(last_load) as table
select region, disease, month, status, outlier, region_total, disease_total, settled, source
from history.judgements
where load_id <= last_load
qualify row_number() over (partition by region, disease, month order by load_id desc, run_id desc) = 1 and not withdrawn;

create or replace macro history.totals_at(last_load) as table
select role, name, parts, parts_known, basis
from history.totals
where load_id <= last_load
qualify row_number() over (partition by role, name order by load_id desc, run_id desc) = 1 and not withdrawn;

create or replace macro history.population_at(last_load) as table
select region, month, population, source
from history.population
where load_id <= last_load
qualify row_number() over (partition by region, month order by load_id desc) = 1 and not withdrawn;

create or replace macro history.case_groups_at(last_load) as table
select member, month, age_group, sex, cases, deaths, population
from history.case_groups
where load_id <= last_load
qualify row_number() over (partition by member, month, age_group, sex order by load_id desc) = 1 and not withdrawn;

create or replace macro history.holdings_at(last_load) as table
select region, disease, member, since, until, scheme
from history.holdings
where load_id <= last_load
qualify row_number() over (partition by region, disease, member, since order by load_id desc, rowid desc) = 1 and not withdrawn;

create or replace macro history.groups_at(last_load) as table
select scheme, age_group, sex, age_from, since, until
from history.groups
where load_id <= last_load
qualify row_number() over (partition by scheme, age_group, sex order by load_id desc, rowid desc) = 1 and not withdrawn;

create or replace macro history.group_population_at(last_load) as table
select region, age_group, sex, month, population
from history.group_population
where load_id <= last_load
qualify row_number() over (partition by region, age_group, sex, month order by load_id desc, rowid desc) = 1 and not withdrawn;

create or replace macro history.drivers_at(last_load) as table
select region, variable, month, kind, value, unit, source, known_at
from history.drivers
where load_id <= last_load
qualify row_number() over (partition by region, variable, month order by load_id desc) = 1 and not withdrawn;

create or replace macro history.daily_drivers_at(last_load) as table
select region, variable, day, value, source, known_at
from history.daily_drivers
where load_id <= last_load
qualify row_number() over (partition by region, variable, day order by load_id desc) = 1 and not withdrawn;

create or replace macro history.places_at(last_load) as table
select region, code, level, parent
from history.places
where load_id <= last_load
qualify row_number() over (partition by region order by load_id desc, rowid desc) = 1 and not withdrawn;

create or replace macro history.served_regions_at(last_load) as table
select address, region, own
from history.served_regions
where load_id <= last_load
qualify row_number() over (partition by address, region order by load_id desc, rowid desc) = 1 and not withdrawn;

create or replace macro history.series_at(last_load) as table
select region, disease, series_id, restated_at, members, retired
from history.series
where load_id <= last_load
qualify row_number() over (partition by region, disease order by load_id desc, rowid desc) = 1 and not withdrawn;

-- One row per name and span of loads, with what that series is called after the last load. That is NULL
-- if it has been withdrawn, or has come to cover other places or diseases.
create or replace macro history.names_at(last_load) as table
with spans as (
    select
        region, disease, series_id, withdrawn,
        load_id as since,
        lead(load_id, 1, 2147483647) over (partition by region, disease order by load_id, rowid) as until
    from history.series
    where load_id <= last_load
)

select spans.region, spans.disease, since, until, now.region as region_now, now.disease as disease_now
from spans
left join history.series_at(last_load) as now using (series_id);

-- The rows of a table with a region, a disease and a `load_id`, under the names that their series have after
-- the last load. Those that are `outdated` keep their own.
create or replace macro history.renamed(name, last_load) as table
select
    stored.* replace (
        coalesce(region_now, stored.region) as region,
        coalesce(disease_now, stored.disease) as disease
    ),
    since is not null and region_now is null as outdated
from query_table(name) as stored
left join history.names_at(last_load) as names
    on names.region = stored.region and names.disease = stored.disease
    and stored.load_id >= since and stored.load_id < until;
