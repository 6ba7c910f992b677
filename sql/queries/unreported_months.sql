select region, disease, month
from cases_as_of($as_of)
where flag = 'apparently not reported'
