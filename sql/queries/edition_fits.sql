-- How each series' ensemble fit for the month ended: the one among $fits, else the latest attempt.
select region, disease, fits.message, choice ->> 'fallback' as fallback
from history.fits
join history.runs using (run_id)
where model = 'ensemble' and origin = $month and started_at <= $as_of
qualify row_number() over (
    partition by region, disease order by list_contains($fits::bigint[], fit_id) desc, fit_id desc
) = 1
order by region, disease
