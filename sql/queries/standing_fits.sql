-- Each forecast from $origins as it stood at $as_of: the issued one if there was one, else the latest.
with issued as (
    select fit_id, origin, version
    from history.issued_fits
    inner join history.fits using (fit_id)
    inner join history.issues using (origin, version)
    where issued_at <= $as_of
)

select fit_id, region, disease, model, origin
from history.fits
inner join history.runs using (run_id)
left join issued using (fit_id, origin)
where started_at <= $as_of and origin in (select unnest($origins)) and model in (select unnest($models))
qualify fits.status = 'ok' and row_number() over (
    partition by region, disease, model, origin
    order by if(fits.status = 'ok', version, null) desc nulls last, fit_id desc
) = 1
order by region, disease, model, origin
