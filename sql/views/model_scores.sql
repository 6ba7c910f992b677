create or replace view model_scores as
with errors as (
    select
        region, disease, horizon, origin, observed, median, error, wis, log_wis, in50, in80, in95, fit_id,
        history.ranked_as(model, fit_id) as model,
        max(wis) filter (model = 'seasonal_naive') over target as baseline_wis,
        max(log_wis) filter (model = 'seasonal_naive') over target as baseline_log_wis
    from forecast_errors
    window target as (partition by region, disease, horizon, origin)
),

terms as (
    select
        region, disease, model, horizon, observed, median, error, wis, log_wis, in50, in80, in95,
        baseline_wis, baseline_log_wis, last_count, naive_error,
        error - avg(error) over series as centred,
        case
            when lag(origin) over in_turn = origin - interval 1 month
            then lag(error) over in_turn - avg(error) over series
        end as previous_centred
    from errors
    inner join (select fit_id, last_count, naive_error from history.fits) as fits using (fit_id)
    window
        series as (partition by region, disease, model, horizon),
        in_turn as (partition by region, disease, model, horizon order by origin)
)

select
    region,
    disease,
    model,
    horizon,
    count(*) as n,
    avg(error) as me,
    avg(abs(error)) as mae,
    avg(error * error) as mse,
    sqrt(avg(error * error)) as rmse,
    case when min(observed) > 0 then 100 * avg(error / nullif(observed, 0)) end as mpe,
    case when min(observed) > 0 then 100 * avg(abs(error) / nullif(observed, 0)) end as mape,
    200 * avg(case when error = 0 then 0 else abs(error) / (observed + median) end) as smape,
    avg(abs(error) / nullif(naive_error, 0)) as mase,
    1 - avg(error * error) / nullif(var_pop(observed), 0) as r2,
    sum(centred * previous_centred) / nullif(sum(centred * centred), 0) as acf1,
    case
        when min(last_count) > 0 then sqrt(
            sum((error / nullif(last_count, 0)) ** 2)
            / nullif(sum((observed / nullif(last_count, 0) - 1) ** 2), 0)
        )
    end as theils_u,
    avg(wis) as wis,
    avg(log_wis) as log_wis,
    sum(wis) filter (baseline_wis is not null) / nullif(sum(baseline_wis), 0) as relative_wis,
    sum(log_wis) filter (baseline_log_wis is not null) / nullif(sum(baseline_log_wis), 0) as relative_log_wis,
    avg(in50::integer) as coverage50,
    avg(in80::integer) as coverage80,
    avg(in95::integer) as coverage95
from terms
group by region, disease, model, horizon;

comment on view model_scores is 'One row per region, disease, model and horizon, over all its scored forecasts. Those that a partner sent after the run day stand apart, as `NAME (late)`.';
comment on column model_scores.n is 'The number of forecasts scored.';
comment on column model_scores.me is 'Mean error, in cases; positive if the forecasts were too low.';
comment on column model_scores.mae is 'Mean absolute error, in cases.';
comment on column model_scores.mse is 'Mean squared error, in cases squared.';
comment on column model_scores.rmse is 'Root mean squared error, in cases.';
comment on column model_scores.mpe is 'Mean percentage error; NULL if any count was zero.';
comment on column model_scores.mape is 'Mean absolute percentage error; NULL if any count was zero.';
comment on column model_scores.smape is 'Symmetric MAPE, from 0 to 200; a correct forecast of zero counts as 0.';
comment on column model_scores.mase is
    'Mean absolute error, each over the mean absolute 12-month change before its origin, where that is not zero.';
comment on column model_scores.r2 is '1 minus MSE over the variance of the counts; negative if worse than their mean.';
comment on column model_scores.acf1 is 'Autocorrelation of the errors of consecutive origins; NULL if none are consecutive.';
comment on column model_scores.theils_u is
    'Theil''s U: relative errors against those of repeating the last count; NULL if that was ever zero.';
comment on column model_scores.wis is 'Mean weighted interval score, in cases.';
comment on column model_scores.log_wis is 'Mean weighted interval score of log(1 + cases).';
comment on column model_scores.relative_wis is 'WIS over seasonal naive''s on the same forecasts; below 1 is better.';
comment on column model_scores.relative_log_wis is 'The same for log WIS.';
