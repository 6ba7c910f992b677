-- In each of the last twelve months, what share of cases died or was admitted, and what share of tests was positive?
select
    region, disease, month, cases,
    deaths / nullif(cases, 0) as share_died,
    admissions / nullif(cases, 0) as share_admitted,
    cases / nullif(tests, 0) as share_positive
from cases
where month > (select max(month) from cases) - interval 12 months and coalesce(deaths, admissions, tests) is not null
order by region, disease, month
