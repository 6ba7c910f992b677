select region, disease, month, cases, deaths, population
from cases_as_of($as_of)
where cases is not null
