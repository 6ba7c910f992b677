-- Counts that changed between the issue before this month's and this one. A retrospective month has none.
with period as (
    select coalesce(max(issued_at) filter (origin < $month), '-infinity') as since
    from history.issues
    where issued_at <= $as_of
    having bool_or(origin = $month)
)

select
    region,
    disease,
    month,
    first(previous_cases order by known_at) as earlier,
    last(cases order by known_at) as cases
from case_versions, period
where month <= $month and known_at > since and known_at <= $as_of and previous_cases is not null
group by region, disease, month
having first(previous_cases order by known_at) is distinct from last(cases order by known_at)
order by region, disease, month
