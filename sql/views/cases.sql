create or replace view cases as
select
    region, disease, month, cases, deaths, population, rate_per_100k,
    is_total, region_total, disease_total, estimated, flag, source, known_at, status
from cases_as_of('infinity');

comment on view cases is 'One row per region, disease and month, with the latest values. A missing month has no row, or NULL cases.';
comment on column cases.cases is 'Cases reported for the month.';
comment on column cases.deaths is 'Deaths reported for the month.';
comment on column cases.population is 'Residents: from the case table, else the latest earlier value of a population source.';
comment on column cases.rate_per_100k is 'Cases in the month per 100,000 residents.';
comment on column cases.is_total is 'True for a total or subtotal of which a part has a count in that month. Leave these out of sums.';
comment on column cases.region_total is 'True if the region is a total of other regions; see `totals`.';
comment on column cases.disease_total is 'True if the disease is a total of other diseases; see `totals`.';
comment on column cases.estimated is 'True if weekly counts were shared out between months by days.';
comment on column cases.flag is 'NULL, `outlier` (far out of line with earlier months) or `apparently not reported` (as `status` says).';
comment on column cases.status is
    'reported; incomplete (the count is a floor); or not_reported (a zero that is not believed). Only `reported` is scored.';
