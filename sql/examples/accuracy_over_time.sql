-- Are the bulletin's forecasts for the next month getting better or worse, and do they run high or low?
select
    origin,
    bool_and(issued) as issued,
    avg(log_wis) filter (model = 'ensemble') as log_wis,
    avg(log_wis) filter (model = 'seasonal_naive') as baseline_log_wis,
    avg((error > 0)::integer) filter (model = 'ensemble') as share_too_low,
    avg((error < 0)::integer) filter (model = 'ensemble') as share_too_high
from forecast_errors
where horizon = 1 and model in ('ensemble', 'seasonal_naive')
group by origin
having bool_or(model = 'ensemble')
order by origin
