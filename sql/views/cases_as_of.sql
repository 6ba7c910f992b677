create or replace macro cases_as_of(moment) as table
with counts as (
    select
        region, disease, month, cases, deaths, population,
        region_total, disease_total, estimated, flag, source, known_at
    from history.cases
    where known_at <= cast(moment as timestamptz)
    qualify row_number() over (partition by region, disease, month order by known_at desc) = 1 and not withdrawn
),

residents as (
    select region, month, population
    from history.population
    where known_at <= cast(moment as timestamptz)
    qualify row_number() over (partition by region, month order by known_at desc) = 1 and not withdrawn
)

select
    counts.region,
    counts.disease,
    counts.month,
    counts.cases,
    counts.deaths,
    coalesce(counts.population, residents.population) as population,
    100000 * counts.cases / nullif(coalesce(counts.population, residents.population), 0) as rate_per_100k,
    counts.region_total or counts.disease_total as is_total,
    counts.region_total,
    counts.disease_total,
    counts.estimated,
    counts.flag,
    counts.source,
    counts.known_at
from counts
asof left join residents on counts.region = residents.region and counts.month >= residents.month;

comment on macro table cases_as_of is 'The view `cases` as the warehouse knew it at a moment.';
