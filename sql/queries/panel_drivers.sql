select region, variable, month, kind, value, source
from drivers_as_of($as_of)
where value is not null and list_contains($sources, source)
