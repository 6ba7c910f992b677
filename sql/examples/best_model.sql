-- Which model wins, per disease and horizon? Below 1 is better than seasonal naive. A small n says little.
-- Members have earlier origins than the ensemble, which is weighted on them, so all are judged on the ensemble's.
-- Someone else's forecasts may cover fewer tasks, so the ranking is by the ratio to the ensemble on each model's own.
with paired as (
    select
        disease, horizon, model, log_wis,
        max(log_wis) filter (model = 'seasonal_naive') over target as baseline,
        max(log_wis) filter (model = 'ensemble') over target as ensemble
    from forecast_errors
    where fit_id not in (select fit_id from model_fits where came_late)
    window target as (partition by region, disease, origin, horizon)
)

select disease, horizon, model, sum(log_wis) / nullif(sum(baseline), 0) as relative_log_wis, count(*) as n
from paired
where ensemble is not null and baseline is not null
group by disease, horizon, model
qualify row_number() over (partition by disease, horizon order by sum(log_wis) / nullif(sum(ensemble), 0), relative_log_wis, model) = 1
order by disease, horizon
