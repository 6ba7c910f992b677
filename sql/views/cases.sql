-- One row per region, disease and month: the count, what loading made of it, and its population.
create or replace macro history.judged_cases_at(last_load) as table
select
    counts.region,
    counts.disease,
    counts.month,
    counts.cases,
    counts.deaths,
    counts.admissions,
    counts.tests,
    coalesce(counts.population, residents.population) as population,
    case when counts.cases is not null then coalesce(judged.status, 'reported') end as status,
    case when counts.cases is not null then coalesce(judged.settled, true) end as settled,
    coalesce(judged.outlier, false) as outlier,
    coalesce(judged.region_total, false) as region_total,
    coalesce(judged.disease_total, false) as disease_total,
    counts.estimated,
    counts.source,
    counts.known_at
from history.cases_at(last_load) as counts
left join history.judgements_at(last_load) as judged
    on judged.region = counts.region and judged.disease = counts.disease and judged.month = counts.month
asof left join history.population_at(last_load) as residents
    on counts.region = residents.region and counts.month >= residents.month;

create or replace macro cases_as_of(moment) as table
select
    region,
    disease,
    month,
    cases,
    deaths,
    population,
    100000 * cases / nullif(population, 0) as rate_per_100k,
    region_total or disease_total as is_total,
    region_total,
    disease_total,
    estimated,
    case when status = 'not_reported' then 'apparently not reported' when outlier then 'outlier' end as flag,
    source,
    known_at,
    status,
    settled,
    admissions,
    tests
from history.judged_cases_at(history.load_at(moment));

comment on macro table cases_as_of is 'The view `cases` as the warehouse knew it at a moment.';

create or replace view cases as
select
    region, disease, month, cases, deaths, population, rate_per_100k,
    is_total, region_total, disease_total, estimated, flag, source, known_at, status, settled, admissions, tests
from cases_as_of('infinity');

comment on view cases is 'One row per region, disease and month, with the latest values. A missing month has no row, or NULL cases.';
comment on column cases.cases is 'Cases reported for the month.';
comment on column cases.deaths is 'Deaths reported for the month.';
comment on column cases.admissions is 'Admissions to hospital reported for the month.';
comment on column cases.tests is 'Tests or specimens reported for the month.';
comment on column cases.population is 'Residents: from the case table, else the latest earlier value of a population source.';
comment on column cases.rate_per_100k is 'Cases in the month per 100,000 residents.';
comment on column cases.is_total is 'True for a total or subtotal of which a part has a count in that month. Leave these out of sums.';
comment on column cases.region_total is 'True if the region is a total of other regions; see `totals`.';
comment on column cases.disease_total is 'True if the disease is a total of other diseases; see `totals`.';
comment on column cases.estimated is 'True if weekly counts were shared out between months by days.';
comment on column cases.flag is 'NULL, `outlier` (far out of line with earlier months) or `apparently not reported` (as `status` says).';
comment on column cases.status is
    'reported; incomplete (the count is a floor); or not_reported (a zero that is not believed). Only `reported` is scored.';
comment on column cases.settled is 'Whether no more reports are expected for the count. Only a settled one is scored.';
