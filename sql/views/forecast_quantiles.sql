create or replace view forecast_quantiles as
select
    region,
    disease,
    model,
    origin,
    horizon,
    month,
    unnest(quantile_levels()) as quantile,
    unnest(quantiles) as value,
    last_observed,
    issued
from forecast_versions
where shown;

comment on view forecast_quantiles is 'One row per region, disease, model, origin, horizon and quantile.';
comment on column forecast_quantiles.value is 'The forecast at that level, in cases.';
