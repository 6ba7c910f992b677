-- Which age groups had the most cases, and the highest rates, in the latest month?
select
    region, disease, month, age_group,
    sum(cases) as cases,
    round(100000 * sum(cases) / sum(population), 2) as rate_per_100k
from cases_by_group
where month = (select max(month) from cases) and age_group <> 'Unknown'
group by region, disease, month, age_group, age_from
order by region, disease, age_from
