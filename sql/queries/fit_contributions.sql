select fit_id, driver, by_horizon
from history.contributions
semi join wanted using (fit_id)
order by fit_id, driver
