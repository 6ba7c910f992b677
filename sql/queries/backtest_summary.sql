with scored as (
    select region, disease, model, origin, horizon, log_wis, in80, in95
    from forecast_errors
    where origin in (select unnest($origins))
),

baseline as (
    select region, disease, origin, horizon, log_wis as baseline_wis
    from scored
    where model = 'seasonal_naive'
)

select
    model,
    count(*) as forecasts,
    sum(log_wis) filter (baseline_wis is not null) / nullif(sum(baseline_wis), 0) as relative_log_wis,
    avg(in80::integer) as coverage80,
    avg(in95::integer) as coverage95
from scored
left join baseline using (region, disease, origin, horizon)
group by model
order by relative_log_wis, model
