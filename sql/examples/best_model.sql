-- Which model wins, per disease and horizon?
-- Each is compared with seasonal naive on the same forecasts; below 1 is better. A small n says little.
with paired as (
    select
        disease, horizon, model, log_wis,
        max(log_wis) filter (model = 'seasonal_naive') over (partition by region, disease, origin, horizon) as baseline
    from forecast_errors
)

select disease, horizon, model, sum(log_wis) / nullif(sum(baseline), 0) as relative_log_wis, count(*) as n
from paired
where baseline is not null
group by disease, horizon, model
qualify row_number() over (partition by disease, horizon order by relative_log_wis, model) = 1
order by disease, horizon
