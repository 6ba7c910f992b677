select region, disease, horizon, driver, kind, by_horizon[horizon] as contribution
from history.contributions
join history.fits using (fit_id)
cross join range(1, 4) as horizons (horizon)
where fit_id in (select unnest($fits::bigint[])) and origin = $month and horizon <= len(by_horizon)
order by region, disease, horizon, driver
