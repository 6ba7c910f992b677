create or replace view driver_contributions as
with explained as (
    select
        region,
        disease,
        origin,
        generate_subscripts(by_horizon, 1)::integer as horizon,
        driver,
        kind,
        unnest(by_horizon) as contribution,
        fit_id
    from model_fits
    inner join history.contributions using (fit_id)
    where shown and model = 'ensemble'
),

of_assessments as (
    from history.driver_values inner join assessments using (assessment_id) where shown
),

-- For each direction, the months that pull hardest in it.
causes as (
    select region, disease, origin, horizon, driver, sign(effect) as direction, value, usual, first_month, last_month
    from history.renamed('of_assessments', history.load_at('infinity'))
    qualify row_number() over (partition by region, disease, origin, horizon, driver, direction order by abs(effect) desc, first_month) = 1
)

select
    region,
    disease,
    origin,
    horizon,
    (origin + to_months(horizon))::date as month,
    driver,
    kind,
    contribution,
    fit_id,
    value,
    usual,
    first_month as value_from,
    last_month as value_to
from (select *, sign(contribution) as direction from explained) as signed
left join causes using (region, disease, origin, horizon, driver, direction);

comment on view driver_contributions is
    'One row per region, disease, origin, horizon and driver. They add up to log(1 + median) of `ensemble`.';
comment on column driver_contributions.driver is
    'A variable''s name, or baseline, recent_cases, season, other_regions, other_models, nowcast (the reports still expected), days_seen (the latest weeks) or adjustment.';
comment on column driver_contributions.kind is
    'For a variable: weather, economy, pollutant, search or other. For any other part, its own name.';
comment on column driver_contributions.contribution is
    'The members'' SHAP values, weighted as the members are, on the log(1 + cases) scale. A total''s come from those of its parts. It shows use, not cause.';
comment on column driver_contributions.value is
    'The variable''s mean in the months that did most for this contribution; for a total, weighted by its parts'' forecasts. NULL for other parts, and for an origin that no run or backtest has judged.';
comment on column driver_contributions.usual is 'Its mean in the same months of earlier years, each of which counts 0.95 times as much as the next.';
comment on column driver_contributions.value_from is 'The first of those months.';
comment on column driver_contributions.value_to is 'The last of those months.';
