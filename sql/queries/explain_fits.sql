-- Each model's latest fit.
select
    model,
    origin,
    status,
    coalesce(message, '') as message,
    coalesce(choice, '{}') as choice,
    coalesce(diagnostics, '{}') as diagnostics
from model_fits
where shown and region = $region and disease = $disease and origin <= $month
qualify origin = max(origin) over (partition by model)
order by model
