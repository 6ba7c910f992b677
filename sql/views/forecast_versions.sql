create or replace view forecast_versions as
select
    region,
    disease,
    model,
    origin,
    horizon::integer as horizon,
    (origin + to_months(horizon))::date as month,
    median, lower50, upper50, lower80, upper80, lower95, upper95,
    last_observed,
    issued,
    version,
    shown,
    run_id,
    fit_id,
    quantiles,
    outdated
from model_fits
inner join history.with_ranges('history.forecasts') using (fit_id);

comment on view forecast_versions is 'One row per forecast ever stored, with its run.';
comment on column forecast_versions.shown is 'True for the version that `forecasts` shows.';
