create or replace view forecast_paths as
select
    region,
    disease,
    origin,
    generate_subscripts(cases, 1)::integer as path,
    horizon::integer as horizon,
    (origin + to_months(horizon))::date as month,
    unnest(cases) as cases,
    is_total
from history.paths
inner join history.renamed('history.fits', history.load_at('infinity')) using (fit_id)
inner join history.path_recipes using (fit_id)
where origin = (select max(origin) from history.issues);

comment on view forecast_paths is
    'One row per region, disease, path and month, for the newest issued month. Within a path, any sum of rows that are not totals is a valid draw.';
comment on column forecast_paths.path is 'From 1 to 500. Each is one possible future of all series, as likely as any other.';
comment on column forecast_paths.horizon is
    'Months from the origin. Those up to 0 are there from the first month that is nowcast for any series; keep `horizon >= 1` for the future alone.';
comment on column forecast_paths.cases is 'The month''s cases in this path. A past month that has no nowcast has its count in every path.';
comment on column forecast_paths.is_total is 'True for a series that holds the cases of others. Leave these out of sums.';
