select
    model, origin, horizon, month, median, lower50, upper50, lower80, upper80, lower95, upper95,
    quantiles, version, observed, wis, log_wis, in80, in95
from forecast_versions
left join (
    select fit_id, horizon, observed, wis, log_wis, in80, in95
    from forecast_errors
    where region = $region and disease = $disease and month <= $month
) as errors using (fit_id, horizon)
where shown and region = $region and disease = $disease and origin <= $month
order by model, origin, horizon
