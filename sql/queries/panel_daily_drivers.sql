select region, variable, day, value
from daily_drivers_as_of($as_of)
where value is not null and list_contains($sources, source)
order by variable, region, day
