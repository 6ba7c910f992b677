-- The hubverse dates a period by its last day.
create temporary table hub_forecasts as
select
    model,
    last_day(origin) as reference_date,
    target,
    horizon,
    as_text(region) as location,
    last_day(month) as target_end_date,
    quantiles
from forecast_versions
inner join hub_targets using (disease)
where shown and (issued or not $issued_only)
order by model, reference_date, target, location, horizon
