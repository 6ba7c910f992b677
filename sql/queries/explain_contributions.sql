select origin, horizon, month, driver, contribution
from driver_contributions
where region = $region and disease = $disease and origin <= $month and horizon <= 3
order by origin, horizon, driver
