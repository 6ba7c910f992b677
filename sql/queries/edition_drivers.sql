select region, variable, month, kind, value, source
from drivers_as_of($as_of)
where month between $month - interval 11 years and $month
order by region, variable, month
