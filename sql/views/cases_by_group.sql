-- One row per region, disease, month, age group and sex. What the groups leave of a count is Unknown, and
-- so is all of it where they do not fit into it.
create or replace macro history.cases_by_group_at(last_load) as table
with counts as (
    select region, disease, month, cases, deaths, population, region_total or disease_total as is_total
    from history.judged_cases_at(last_load)
    where cases is not null
),

given as (
    select region, disease, month, age_group, sex, cases, deaths, population
    from history.case_groups_at(last_load) as groups
    inner join history.holdings_at(last_load) as held
        on held.member = groups.member and month >= since and month < coalesce(until, 'infinity')
),

without_cases as (
    select region, disease, month, age_group, sex, 0 as cases
    from counts
    inner join (select distinct region, disease, scheme from history.holdings_at(last_load)) using (region, disease)
    inner join history.groups_at(last_load) as groups
        using (scheme)
    where month >= since and month < coalesce(until, 'infinity')
),

summed as (
    select
        region, disease, month, age_group, sex,
        sum(cases) as cases,
        sum(deaths) as deaths,
        sum(population) as population
    from (from given union all by name from without_cases)
    group by region, disease, month, age_group, sex
),

fitting as (
    select
        region, disease, month,
        sum(summed.cases) as cases,
        sum(summed.deaths) as deaths,
        coalesce(sum(summed.deaths) <= any_value(counts.deaths), false) as has_deaths,
        -- Not where a place lacks its figures, or where a total's diseases each bring the same people.
        abs(sum(summed.population) / any_value(counts.population) - 1) < 0.01 as has_population
    from summed
    inner join counts using (region, disease, month)
    group by region, disease, month
    having sum(summed.cases) <= any_value(counts.cases) and min(summed.cases) >= 0
        and (sum(summed.cases) > 0 or any_value(counts.cases) = 0)
),

parts as (
    select
        region, disease, month, age_group, sex, summed.cases,
        case when has_deaths then coalesce(summed.deaths, 0) end as deaths,
        case when has_population then summed.population end as population
    from summed
    inner join fitting using (region, disease, month)
),

with_population as (
    select parts.* replace (coalesce(parts.population, residents.population) as population)
    from parts
    asof left join history.group_population_at(last_load) as residents
        on parts.region = residents.region and parts.age_group = residents.age_group
        and parts.sex = residents.sex and parts.month >= residents.month
),

rest as (
    select
        region, disease, month, '' as age_group, '' as sex,
        counts.cases - coalesce(fitting.cases, 0) as cases,
        counts.deaths - case when has_deaths then fitting.deaths else 0 end as deaths
    from counts
    left join fitting using (region, disease, month)
    where fitting.cases is distinct from counts.cases
        or counts.deaths is distinct from case when has_deaths then fitting.deaths end
),

named as (
    select * replace (coalesce(nullif(age_group, ''), 'Unknown') as age_group, coalesce(nullif(sex, ''), 'Unknown') as sex)
    from (from with_population union all by name from rest)
),

grouped as (
    select
        region, disease, month, age_group, sex,
        sum(cases)::bigint as cases,
        sum(deaths)::bigint as deaths,
        case when count(*) = 1 then any_value(population) end as population
    from named
    group by region, disease, month, age_group, sex
)

select grouped.*, age_from, is_total
from grouped
inner join counts using (region, disease, month)
left join (select distinct age_group, age_from from history.groups_at(last_load)) using (age_group);

create or replace view cases_by_group as
select
    region, disease, month, age_group, sex, cases, deaths, population,
    100000 * cases / nullif(population, 0) as rate_per_100k, age_from, is_total
from history.cases_by_group_at(history.load_at('infinity'));

comment on view cases_by_group is
    'One row per region, disease, month, age group and sex. The rows of a month add up to its count in `cases`.';
comment on column cases_by_group.age_group is 'As the source writes it, or from `age_groups`; else Unknown. The groups of a total may overlap, if its parts have different ones.';
comment on column cases_by_group.sex is 'Female, Male or Other; Unknown also where the source does not give the sex.';
comment on column cases_by_group.cases is 'Cases of this age and sex.';
comment on column cases_by_group.deaths is 'Deaths of this age and sex. Those that the source does not break down are in the row where both are Unknown.';
comment on column cases_by_group.population is 'Residents of this age and sex, or of both sexes if the source gives none. NULL unless a source gives them by group.';
comment on column cases_by_group.rate_per_100k is 'Cases in the month per 100,000 of those residents.';
comment on column cases_by_group.age_from is 'The group''s lowest age in years, to sort by.';
comment on column cases_by_group.is_total is 'As in `cases`. Leave these rows out of sums.';
