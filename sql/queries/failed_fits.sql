select model, count(*) as failures, arg_min(disease || ' in ' || region || ': ' || message, fit_id) as example
from model_fits
where shown and status = 'failed' and origin = $origin
group by model
order by model
