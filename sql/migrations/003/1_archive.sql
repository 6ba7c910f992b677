-- The archive: each report once, at its finest grain, under the names that its source used. Days and dates of
-- report can point to a person, so it stays out of the analysts' copy. Rows are in the order of their loads.
-- history.cases and history.population keep what the archive and the settings came to after each load.
create table private.reports (
    region varchar not null,  -- with its parents and its code, where the source gives them
    disease varchar not null,
    start date not null,
    step varchar not null,  -- day, week or month
    reported date,
    form varchar not null,  -- count, listed or implied; see forecasting/data/reports.py
    cases bigint,
    deaths bigint,
    admissions bigint,
    tests bigint,
    population double,
    incomplete boolean not null,
    estimated boolean not null,
    withdrawn boolean not null,
    source varchar not null,
    load_id integer not null
);

-- Schema 2 kept its counts renamed and merged, and they are taken as they stand.
insert into private.reports by name
with finer as (
    select
        region, disease, start, reported, source, load_id,
        case days when 1 then 'day' when 7 then 'week' else 'month' end as step,
        if(sparse, 'listed', 'count') as form,
        sum(cases) over so_far as cases,
        sum(deaths) over so_far as deaths,
        sum(periods) over so_far <= 0 as withdrawn
    from private.finer_counts
    semi join (
        from history.cases
        qualify row_number() over (partition by region, disease, month order by load_id desc) = 1 and not withdrawn
    ) as counted using (region, disease)
    window so_far as (partition by region, disease, start, days, reported, sparse order by load_id)
)

select
    region, disease, month as start, 'month' as step, 'count' as form, cases, deaths, population,
    coalesce(incomplete, false) as incomplete, estimated, withdrawn, source, load_id
from history.cases
union all by name
select *, false as incomplete, false as estimated from finer
order by load_id, region, disease, start;

drop table private.finer_counts;

alter table history.cases add column admissions bigint;
alter table history.cases add column tests bigint;

-- The figures of population, under the names that their sources used.
create table private.residents as
select region, month, population, withdrawn, source, load_id from history.population order by load_id;

-- The settings that interpret the archive, as JSON. The loads before the first row, and those from a NULL
-- on, hold counts that were renamed and added up already.
create table private.interpretations (settings varchar, load_id integer not null);

-- The settings by which a source was read, so that a change in them explains only what it changes.
create table private.source_settings (source varchar not null, settings varchar not null, load_id integer not null);

-- Digests of a drop folder's files, the oldest first, as JSON. A recovered store needs them too.
create table history.file_orders (source varchar not null, files varchar not null, load_id integer not null);

insert into history.file_orders
select source, json_extract(memory, '$.order'), load_id
from private.source_memories
where json_array_length(memory, '$.order') > 0;

-- Whether the source's earlier settings still gave the earlier counts, so that its new ones made the change.
alter table history.loads add column reread boolean default false;
