-- The hubverse dates a period by its last day.
create temporary table hub_forecasts as
select
    regexp_replace(model, '\W', '_', 'g') as model,
    last_day(origin) as reference_date,
    as_text(disease) as target,
    horizon,
    as_text(region) as location,
    last_day(month) as target_end_date,
    'quantile' as output_type,
    quantile as output_type_id,
    value
from forecast_quantiles
where issued or not $issued_only
order by model, reference_date, target, location, horizon, output_type_id
