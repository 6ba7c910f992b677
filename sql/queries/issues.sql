-- Issued months, their signals, and the doubts that were accepted.

-- name: accepted_doubts
select month, kind, about, seen, remedy, counts_key, run_id from history.accepted_doubts order by rowid

-- name: add_assessment
insert into history.assessments
select coalesce(max(assessment_id), 0) + 1, $run_id, $origin, $version, $result_key, $settings, $load_id
from history.assessments
returning assessment_id

-- name: latest_assessment
select assessment_id, result_key, settings, assessment_id in (select assessment_id from history.alerts) as has_alerts
from history.assessments
where origin = $origin and version is not distinct from $version
order by assessment_id desc
limit 1

-- name: steps_told
-- The steps that the issues before a month found.
with told as (
    from history.alerts
    inner join history.assessments using (assessment_id)
    where origin < $origin and version is not null and step is not null and not afterwards
)

select distinct region, disease, step from history.renamed('told', $load)

-- name: backtest_alerts
select
    coalesce(sum(columns(* exclude (disease, months_notice, brier))), 0),
    sum(months_notice * alerts_warned) / sum(alerts_warned) as months_notice
from alert_scores

-- name: earlier_versions
select version, load_id, run_id from history.issues where origin = $month and version < $version

-- name: first_issues
select origin, min(load_id) as load from history.issues group by origin

-- name: issued_loads
select origin, arg_max(load_id, version) as load
from history.issues
where load_id <= $load
group by origin

-- name: issued_months
select distinct origin as month from history.issues order by month

-- name: issued_versions
select origin, version from history.issues

-- name: latest_issue
select version, run_id, load_id, data_key, settings_key
from history.issues
where origin = ?
order by version desc
limit 1

-- name: version_issued_from
select max(version) from history.issues where origin = $origin and load_id = $load
