select region, disease, month, cases, deaths, population, region_total, disease_total, estimated, flag, source, known_at
from cases_as_of($as_of)
where month <= $month and cases is not null
order by region, disease, month
