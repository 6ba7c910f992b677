select region, disease, min(month) as first_month, max(month) as last_month
from cases
where cases is not null
group by region, disease
