create or replace view daily_drivers as
select region, variable, day, value, source, known_at
from daily_drivers_as_of('infinity');

comment on view daily_drivers is 'One row per region, variable and day, for the drivers that come by day.';
comment on column daily_drivers.variable is 'The driver''s name, as in `drivers`.';
comment on column daily_drivers.day is 'The day.';
comment on column daily_drivers.value is 'The day''s value.';
