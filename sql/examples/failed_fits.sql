-- Which models fail or are skipped, how often, and why?
select model, status, message, count(*) as fits, max(origin) as last_origin
from model_fits
where shown and status <> 'ok'
group by model, status, message
order by fits desc, model, message
