-- How has each age group's and sex's share of a disease's cases moved from year to year?
select
    disease, year(month) as year, age_group, sex,
    sum(cases) as cases,
    sum(cases) / nullif(sum(sum(cases)) over (partition by disease, year(month)), 0) as share
from cases_by_group
where not is_total
group by disease, year(month), age_group, sex, age_from
order by disease, year, age_from, sex
