create or replace view drivers as
select region, variable, month, kind, value, unit, source, known_at
from drivers_as_of('infinity');

comment on view drivers is 'One row per region, variable and month, with the latest values. A national driver appears for every region that has cases.';
comment on column drivers.variable is 'The driver''s name.';
comment on column drivers.value is 'The month''s value. Days and weeks are summed for amounts such as rain, and otherwise averaged.';
comment on column drivers.unit is 'The unit, where the source or the settings state it.';
