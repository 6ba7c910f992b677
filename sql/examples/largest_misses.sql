-- Which twenty counts were furthest outside the range forecast a month before?
select region, disease, month, observed, median, log_wis, issued
from forecast_errors
where model = 'ensemble' and horizon = 1 and not in95
order by log_wis desc, region, disease, month
limit 20
