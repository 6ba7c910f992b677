create or replace view span_forecasts as
select
    region,
    disease,
    origin,
    span,
    first_month,
    last_month,
    observed,
    median, lower50, upper50, lower80, upper80, lower95, upper95,
    year_before,
    record,
    chance_above_last,
    chance_above_record,
    issued,
    version,
    fit_id,
    quantiles,
    outdated
from model_fits
inner join history.with_ranges('history.spans') using (fit_id)
where shown;

comment on view span_forecasts is
    'One row per region, disease, origin and span: the forecast of the whole sum. A span that ends past the horizon has no row.';
comment on column span_forecasts.observed is 'The cases reported in the span up to the origin. The forecast includes them.';
comment on column span_forecasts.year_before is
    'The sum of the same months a year earlier; NULL if more than a sixth of them lack a count, else with those estimated.';
comment on column span_forecasts.record is 'The highest such sum of any earlier year.';
comment on column span_forecasts.chance_above_last is 'The chance, from 0 to 1, that the sum exceeds `year_before`.';
comment on column span_forecasts.chance_above_record is 'The chance, from 0 to 1, that the sum exceeds `record`.';
