select region, disease, ($month::date + to_months(horizon))::date as month, threshold, chance
from history.thresholds
where assessment_id = assessment_as_of($month, $as_of)
order by region, disease, horizon
