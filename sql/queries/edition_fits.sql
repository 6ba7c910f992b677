-- The ensemble's fit for each series and recent origin as it stood at $as_of: issued if it was, else the latest.
with issued as (
    select fit_id, origin, version
    from history.issued_fits
    join history.fits using (fit_id)
    join history.issues using (origin, version)
    where issued_at <= $as_of
)

select fit_id, region, disease, origin, last_observed, fits.status, fits.message, choice ->> 'fallback' as fallback
from history.fits
join history.runs using (run_id)
left join issued using (fit_id, origin)
where model = 'ensemble' and started_at <= $as_of and origin between $month - interval 14 months and $month
qualify row_number() over (partition by region, disease, origin order by version desc nulls last, fit_id desc) = 1
order by region, disease, origin
