select region, disease, method, observed, expected, upper, status, score
from history.signals
where assessment_id = assessment_as_of($month, $as_of)
order by region, disease, method
