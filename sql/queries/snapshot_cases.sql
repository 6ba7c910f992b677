select
    region, disease, month, cases, deaths, population, population_source,
    status, outlier, region_total, disease_total, estimated, source, known_at
from history.judged_cases_at($load)
where cases is not null and month <= $month
