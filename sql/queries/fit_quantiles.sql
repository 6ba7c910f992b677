select fit_id, quantiles
from history.forecasts
semi join wanted using (fit_id)
order by fit_id, horizon
