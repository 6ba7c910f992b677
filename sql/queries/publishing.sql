-- The analysts' copy, and its exports.

-- name: history_tables
select table_name, list(column_name order by column_index)
from duckdb_columns()
where schema_name = 'history'
group by table_name
order by table_name

-- name: last_publication
select coalesce(max(run_id), 0) as run_id from private.publications

-- name: record_publication
insert into private.publications select max(run_id) from history.runs

-- name: redact
-- Error texts quote files and servers. This takes out whatever has the shape of a mail address or of
-- a login before a host, and the values in a URL's query, where keys travel.
create or replace temporary macro redact(text) as
regexp_replace(regexp_replace(text, '[^\s<>(]+@[\pL\pN_.-]*[\pL\pN]', '[withheld]', 'g'), '([?&][\w.-]+=)[^\s&]+', '\1[withheld]', 'g')

-- name: prepare_export
-- A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
create temporary macro as_text(cell) as regexp_replace(cell, '^([=+\-@\t\r])', '''\1');

-- name: score_issued_alone
-- A temporary view hides the one of its name, also from the views that are built on it.
create or replace temporary view model_fits as from warehouse.main.model_fits where issued;
create or replace temporary view nowcast_errors as from warehouse.main.nowcast_errors where issued;
create or replace temporary view alerts as from warehouse.main.alerts where issued;

-- name: hub_files
select distinct model, reference_date from hub_forecasts order by model, reference_date

-- name: hub_forecasts
-- The hubverse dates a period by its last day. Someone else's forecasts are not ours to hand on.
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
    and fit_id not in (select fit_id from model_fits where (settings ->> 'method') = 'Submitted')
order by model, reference_date, target, location, horizon

-- name: hub_model_output
copy (
    select
        reference_date,
        target,
        horizon,
        location,
        target_end_date,
        'quantile' as output_type,
        unnest(quantile_levels()) as output_type_id,
        unnest(quantiles) as value
    from hub_forecasts
    where model = $model and reference_date = $reference_date
) to $path

-- name: hub_counts
-- A hub has no column for a count's status, so those that are incomplete or not believed stay out.
-- Its validator refuses a location or a target that has no task.
create temporary table hub_counts as
select region, disease, month, last_day(month) as target_end_date, target, as_text(region) as location, cases
from cases
inner join hub_targets using (disease)
where status = 'reported'
    and as_text(region) in (select location from hub_forecasts)
    and target in (select target from hub_forecasts)
order by target, location, target_end_date

-- name: hub_observations
copy (select target_end_date, target, location, cases as observation from hub_counts) to $path

-- name: hub_oracle
-- What a hub scores against. It is what our own scores use.
copy (
    select target_end_date, target, location, hub_counts.cases as oracle_value
    from hub_counts
    semi join history.outcomes() using (region, disease, month)
    where target_end_date in (select target_end_date from hub_forecasts)
    order by target, location, target_end_date
) to $path

-- name: hub_diseases
select disease from history.cases union select disease from history.fits

-- name: hub_targets
create temporary table hub_targets as select unnest($diseases) as disease, unnest($targets) as target

-- name: hub_task_values
-- One row: for each task id, the list of its values. The validator wants the dates of the counts among them.
select list_sort(list_distinct(list(distinct columns(* exclude (model, quantiles))))) as "\0"
from (from hub_forecasts union all by name select distinct target_end_date from hub_counts)
