create or replace view forecasts as
select
    region,
    disease,
    model,
    origin,
    horizon,
    month,
    median,
    lower50,
    upper50,
    lower80,
    upper80,
    lower95,
    upper95,
    last_observed,
    issued,
    version,
    fit_id
from forecast_versions
where shown;

comment on view forecasts is
    'One row per region, disease, model, origin and horizon: the latest issued version, else the latest retrospective one.';
