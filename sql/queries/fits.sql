-- Fits, their paths and their nowcasts.

-- name: choices
select distinct region, disease, model, revision, settings_key, series_key, choice_key, choice
from history.fits
where origin >= $since and choice_key is not null

-- name: fit_contributions
select fit_id, driver, by_horizon
from history.contributions
semi join wanted using (fit_id)
order by fit_id, driver

-- name: fit_quantiles
select fit_id, quantiles
from history.forecasts
semi join wanted using (fit_id)
order by fit_id, horizon

-- name: failed_fits
select model, count(*) as failures, arg_min(disease || ' in ' || region || ': ' || message, fit_id) as example
from model_fits
where shown and status = 'failed' and origin = $origin
group by model
order by model

-- name: latest_fits
select
    fit_id, region, disease, model, origin, revision, settings_key, series_key, data_key, status, message,
    fit_id in (select fit_id from history.issued_fits) as issued
from history.fits
where origin in (select unnest($origins))
qualify fit_id = max(fit_id) over (partition by region, disease, model, origin)

-- name: next_fit_id
select coalesce(max(fit_id), 0) + 1 from history.fits

-- name: save_model_settings
insert into history.model_settings
select settings_key, settings
from (select unnest($keys) as settings_key, unnest($settings) as settings) as given
anti join history.model_settings using (settings_key)

-- name: standing_fits
select fit_id, region, disease, model, origin
from history.fits_at($load, $run)
where shown and not outdated and status = 'ok'
    and origin in (select unnest($origins)) and model in (select unnest($models))
order by region, disease, model, origin

-- name: backtest_summary
with scored as (
    select region, disease, history.ranked_as(model, fit_id) as model, origin, horizon, log_wis, in80, in95
    from forecast_errors
    where origin in (select unnest($origins))
),

yardsticks as (
    select
        region, disease, origin, horizon,
        max(log_wis) filter (model = 'seasonal_naive') as baseline_wis,
        max(log_wis) filter (model = 'ensemble') as ensemble_wis
    from scored
    group by region, disease, origin, horizon
)

select
    model,
    count(*) as forecasts,
    sum(log_wis) filter (baseline_wis is not null) / nullif(sum(baseline_wis), 0) as relative_log_wis,
    sum(log_wis) filter (ensemble_wis is not null) / nullif(sum(ensemble_wis), 0) as log_wis_to_ensemble,
    avg(in80::integer) as coverage80,
    avg(in95::integer) as coverage95
from scored
inner join yardsticks using (region, disease, origin, horizon)
group by model
order by log_wis_to_ensemble, relative_log_wis, model

-- name: clear_paths
delete from history.paths

-- name: path_recipes
select
    fits.region,
    fits.disease,
    datediff('month', fits.last_observed, fits.origin) as months_late,
    coalesce(own_forecast, published.quantiles) as forecast,
    recipes.* exclude (own_forecast)
from history.path_recipes as recipes
inner join history.fits using (fit_id)
inner join (
    select fit_id, flatten(list(quantiles order by horizon)) as quantiles
    from history.forecasts
    where fit_id in (select unnest($fits::bigint[]))
    group by fit_id
) as published using (fit_id)
where fits.origin = $origin

-- name: paths_due
-- The ensemble's forecasts in the newest issue, unless their paths are stored.
with newest as (
    select fit_id, region, disease, origin as month
    from history.issued_fits
    inner join history.fits using (fit_id)
    semi join history.path_recipes using (fit_id)
    semi join (
        select origin, version from history.issues order by origin desc, version desc limit 1
    ) as issue using (origin, version)
)

select fit_id, region, disease, month
from newest
where (select list(fit_id order by fit_id) from newest)
    is distinct from (select list(distinct fit_id order by fit_id) from history.paths)
order by fit_id

-- name: add_nowcast_set
insert into history.nowcast_sets
select coalesce(max(set_id), 0) + 1, $run_id, $load_id, $origin, $version, $result_key
from history.nowcast_sets
returning set_id

-- name: nowcast_sets
select origin, coalesce(version, 0) as version, max(set_id) as set_id, arg_max(result_key, set_id) as result_key
from history.nowcast_sets
group by origin, version

-- name: late_forecasts
select fit_id, late_quantiles from history.fits semi join wanted using (fit_id) where late_quantiles is not null

-- name: late_ensembles
select region, disease, late_quantiles
from history.fits_at($load, $run)
where shown and not outdated and model = 'ensemble' and origin = $origin and late_quantiles is not null

-- name: stored_paths
select region, disease, horizon, cases
from history.paths
inner join history.fits using (fit_id)
where origin = $origin and fit_id in (select unnest($fits::bigint[]))
