-- What a bulletin or a technical report is written from.

-- name: edition_alerts
select
    region, disease, level, reason, high_year, episode, note, rank::double as rank, chance_next, levels,
    coalesce(cases <= alert_limit and alert_limit < nowcast, false) as probable,
    if(reason = 'threshold', alert_limit, null) as threshold
from history.alerts
where assessment_id = $assessment
order by region, disease

-- name: edition_audiences
-- The audiences for which a bulletin of the edition has been written.
select distinct audience
from history.bulletins
where origin = $month and version = $version and audience is not null

-- name: edition_contributions
select region, disease, horizon, driver, kind, by_horizon[horizon] as contribution
from history.contributions
join history.renamed('history.fits', $load) using (fit_id)
cross join range(1, 4) as horizons (horizon)
where fit_id in (select unnest($fits::bigint[])) and origin = $month and horizon <= len(by_horizon)
order by region, disease, horizon, driver

-- name: edition_driver_skill
-- A disease's verdict on each variable, repeated for each of its regions.
select distinct
    region,
    disease,
    driver,
    coalesce(verdict, case when helped then 'helped' when not helped then 'not_shown' end) as verdict,
    improvement,
    kind,
    kind_verdict,
    kind_improvement
from history.driver_skill
inner join history.signals using (assessment_id, disease)
where assessment_id = $assessment and driver is not null
order by region, disease, driver

-- name: edition_driver_values
select * exclude (assessment_id) from history.driver_values where assessment_id = $assessment and horizon <= 3

-- name: edition_falls
-- The series that fell in a possible disruption of reporting.
select region, disease, status
from history.signals
where assessment_id = $assessment and method = 'disruption' and status in ('new', 'ongoing')
order by region, disease

-- name: edition_fits
-- How each series' ensemble fit for the month ended.
select region, disease, message, choice ->> 'fallback' as fallback
from history.fits_at($load, $run)
where shown and not outdated and model = 'ensemble' and origin = $month
order by region, disease

-- name: edition_forecasts
select distinct
    region, disease, origin, horizon::integer as horizon, (origin + to_months(horizon))::date as month,
    median, lower50, upper50, lower80, upper80, lower95, upper95
from history.renamed('history.fits', $load)
inner join history.with_ranges('history.forecasts') using (fit_id)
where
    fit_id in (select unnest($fits::bigint[]))
    and (origin = $month or (horizon in (1, 3) and month <= $month) or (horizon = 2 and month = $month::date + to_months(1)))
order by region, disease, origin, horizon

-- name: edition_nowcasts
with filled as (
    select
        * exclude (quantiles),
        coalesce(quantiles, list_transform(quantile_levels(), lambda level: reported::double)) as quantiles
    from history.nowcasts
    inner join history.nowcast_sets using (set_id)
    where set_id = $set
),

named as (
    from history.renamed('filled', $load)
)

select
    region, disease, horizon::integer as horizon, (origin + to_months(horizon))::date as month, reported,
    median, lower50, upper50, lower80, upper80, lower95, upper95, basis, quantiles
from history.with_ranges('named')
order by region, disease, horizon

-- name: edition_revisions
-- One row per count that its source changed between two loads.
select
    region,
    disease,
    month,
    first(previous_cases order by load_id) as earlier,
    last(cases order by load_id) as cases
from case_versions
where month <= $month and load_id > $since and load_id <= $load and previous_cases is not null and source <> 'totals'
group by region, disease, month
having first(previous_cases order by load_id) is distinct from last(cases order by load_id)
order by region, disease, month

-- name: edition_sources
select
    source,
    last(status order by load_id) = 'failed' as failed,
    last(attribution order by load_id) filter (status <> 'failed') as attribution,
    last(kind order by load_id) as kind
from loads
where load_id <= $load and kind <> 'forecasts'
group by source
order by source

-- name: edition_state
-- One row, which changes with whatever an issued month's bulletins read beyond its load and its run.
-- Rows are only ever added to these tables, so their number stands for their content.
select
    -- After a recovery, the numbers of loads and runs may be given out again.
    (select epoch_us(max(issued_at)) from history.issues where origin = $month) as issued_at,
    (select count(*) from history.assessments where origin <= $month) as assessments,
    (select count(*) from history.nowcast_sets where origin <= $month and version is not null) as nowcasts,
    -- What the audiences have heard.
    (select count(*) from history.delivery_events where origin < $month and channel = 'mail') as deliveries,
    (select count(*) from history.bulletins where origin < $month) as bulletins,
    (select count(*) from history.late_reports where origin < $month) as late_reports,
    -- The names in the settings and the editor's file are checked against the newest cases.
    (select count(*) from history.series) as series

-- name: edition_thresholds
select region, disease, ($month::date + to_months(horizon))::date as month, method, threshold, chance
from history.thresholds
where assessment_id = $assessment
order by region, disease, horizon

-- name: has_groups
select count(*) > 0 from history.holdings_at($load)

-- name: edition_groups
-- Of the diseases that have any ages or sexes.
select region, disease, month, age_group, sex, cases::double as cases, population
from history.cases_by_group_at($load)
semi join history.holdings_at($load) using (disease)
where month in (select unnest($months::date[])) and (cases > 0 or month = $month)

-- name: edition_units
-- One row per driver that has the same unit throughout.
select variable, any_value(unit) as unit
from history.drivers_at($load)
group by variable
having count(distinct unit) = 1
order by variable

-- name: explain_contributions
select origin, horizon, month, driver, contribution
from driver_contributions
where region = $region and disease = $disease and origin <= $month and horizon <= 3
order by origin, horizon, driver

-- name: explain_driver_skill
-- All variables together, then each kind of several variables, then each variable.
with latest as (
    select * from driver_skill
    where disease = $disease and origin <= $month
    qualify origin = max(origin) over ()
),

verdicts as (
    select origin, driver, kind, origins, forecasts, improvement, p_value, verdict
    from latest
    union all
    select origin, null, kind, origins, forecasts, kind_improvement, kind_p_value, kind_verdict
    from latest
    where kind is not null
    group by all
    having count(*) > 1
)

select origin, driver, kind, origins, forecasts, improvement, p_value, verdict
from verdicts
order by driver is not null, kind is not null, improvement desc, driver, kind

-- name: explain_fits
-- Each model's latest fit.
select
    model,
    origin,
    status,
    coalesce(message, '') as message,
    coalesce(choice, '{}') as choice,
    coalesce(diagnostics, '{}') as diagnostics
from model_fits
where shown and region = $region and disease = $disease and origin <= $month
qualify origin = max(origin) over (partition by model)
order by model

-- name: explain_forecasts
select
    history.ranked_as(model, fit_id) as model,
    origin, horizon, month, median, lower50, upper50, lower80, upper80, lower95, upper95,
    quantiles, version, observed, wis, log_wis, in80, in95
from forecast_versions
left join (
    select fit_id, horizon, observed, wis, log_wis, in80, in95
    from forecast_errors
    where region = $region and disease = $disease and month <= $month
) as errors using (fit_id, horizon)
where shown and region = $region and disease = $disease and origin <= $month
order by model, origin, horizon
