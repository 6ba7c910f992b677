-- How well do the intervals cover? The shares should be near 0.5, 0.8 and 0.95.
-- Series of mostly zeros cover more, since their intervals cannot be narrower than one count.
select
    model,
    horizon,
    avg(in50::integer) as coverage50,
    avg(in80::integer) as coverage80,
    avg(in95::integer) as coverage95,
    count(*) as n
from forecast_errors
group by model, horizon
order by model, horizon
