select origin, driver, origins, forecasts, improvement, p_value, helped
from driver_skill
where disease = $disease and origin <= $month
qualify origin = max(origin) over ()
order by driver is null desc, improvement desc, driver
