-- How does each model, or someone else's forecast, compare with the ensemble on the tasks that both forecast?
-- Below 1 is better. Trust the rows that were issued: a retrospective forecast may have seen its outcome.
select
    other.model,
    other.issued,
    count(*) as n,
    sum(other.log_wis) / nullif(sum(ours.log_wis), 0) as log_wis_to_ensemble,
    avg(other.in80::integer) as coverage80,
    avg(ours.in80::integer) as ensemble_coverage80
from forecast_errors as other
inner join forecast_errors as ours using (region, disease, origin, horizon)
where ours.model = 'ensemble' and other.model <> 'ensemble'
group by other.model, other.issued
order by other.issued desc, log_wis_to_ensemble
