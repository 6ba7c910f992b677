-- Which series are on alert in the latest month, and which are likely to be within three months?
select rank, region, disease, month, level, reason, episode, cases, usual_low, usual_high, chance_next
from alerts
where month = (select max(month) from alerts) and (level in ('alert', 'epidemic') or chance_next >= 0.5)
order by rank nulls last, chance_next desc, region, disease
