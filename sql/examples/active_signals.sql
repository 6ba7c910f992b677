-- Which series have a signal in the latest month, and by which methods?
select region, disease, month, method, status, observed, expected, upper
from signals
where status in ('new', 'ongoing') and month = (select max(month) from signals)
order by region, disease, method
