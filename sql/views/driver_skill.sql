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
    version
from history.driver_skill
inner join assessments using (assessment_id)
where shown;

comment on view driver_skill is
    'One row per disease, origin and driver: whether it improved earlier forecasts 1 to 3 months ahead, over all regions.';
comment on column driver_skill.driver is 'The variable; NULL for all variables together.';
comment on column driver_skill.origins is 'The number of earlier origins tested.';
comment on column driver_skill.forecasts is 'The number of forecasts tested, over origins, regions and horizons.';
comment on column driver_skill.improvement is
    'The share by which the driver lowered the WIS of log(1 + cases); negative if it did harm.';
comment on column driver_skill.p_value is
    'One-sided, against the driver saying nothing about the errors; adjusted for the number of variables.';
comment on column driver_skill.helped is
    'True if improvement is at least 0.01 and p_value below 0.05. NULL if there were too few origins to tell.';
