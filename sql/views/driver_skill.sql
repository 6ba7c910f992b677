create or replace view driver_skill as
select
    disease,
    origin,
    driver,
    origins,
    forecasts,
    improvement,
    p_value,
    helped,
    issued,
    version,
    -- Months that were assessed under schema 1 have only `helped`.
    coalesce(verdict, case when helped then 'helped' when not helped then 'not_shown' end) as verdict,
    kind,
    kind_improvement,
    kind_p_value,
    kind_verdict
from history.driver_skill
inner join assessments using (assessment_id)
where shown;

comment on view driver_skill is
    'One row per disease, origin and driver: how earlier forecasts 1 to 3 months ahead did with it and without it.';
comment on column driver_skill.driver is 'The variable; NULL for all variables together.';
comment on column driver_skill.origins is 'The number of earlier origins tested.';
comment on column driver_skill.forecasts is 'The number of forecasts tested, over origins, regions and horizons.';
comment on column driver_skill.improvement is
    'The share by which the driver lowered the WIS of log(1 + cases); negative if it did harm.';
comment on column driver_skill.p_value is
    'One-sided, against the driver improving nothing; adjusted for the number of variables.';
comment on column driver_skill.helped is
    'True if improvement is at least 0.01 and p_value below 0.05. NULL if there were too few origins to tell.';
comment on column driver_skill.verdict is
    'What it adds to the other variables: helped; worse, if improvement is -0.005 or less; or else not_shown. Variables that move together may each add nothing, and help as a kind. NULL if there were too few origins to tell.';
comment on column driver_skill.kind is 'The variable''s kind: weather, economy, pollutant, search or other.';
comment on column driver_skill.kind_improvement is 'As improvement, for all variables of this kind together.';
comment on column driver_skill.kind_p_value is 'As p_value, for the kind; adjusted for the number of kinds.';
comment on column driver_skill.kind_verdict is 'As verdict, for all variables of this kind together.';
