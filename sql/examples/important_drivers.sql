-- Which drivers move each disease's forecasts for the next three months most?
-- This shows what the models used, not what causes disease, nor that the forecasts were better for it.
select
    disease,
    driver,
    kind,
    100 * (exp(avg(abs(contribution))) - 1) as typical_effect_percent,
    avg((contribution > 0)::integer) as share_raising
from driver_contributions
where horizon <= 3 and kind in ('weather', 'economy', 'pollutant', 'search', 'other')
group by disease, driver, kind
order by disease, typical_effect_percent desc, driver
