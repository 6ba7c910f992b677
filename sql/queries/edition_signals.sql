select region, disease, method, observed, nowcast, upper, status, score
from history.signals
where assessment_id = $assessment
order by region, disease, method
