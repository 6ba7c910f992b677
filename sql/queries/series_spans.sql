-- Several times quicker than through the view `cases`, since few counts are ever taken back.
with spans as (
    select region, disease, max(month) as month
    from history.cases as counts
    anti join (from history.cases where withdrawn or cases is null) as gone
        on gone.region = counts.region and gone.disease = counts.disease and gone.month = counts.month
        and gone.load_id >= counts.load_id
    group by region, disease
)

select region, disease, month as last_month, coalesce(region_total or disease_total, false) as is_total
from spans
left join history.judgements_at((select max(load_id) from history.loads)) using (region, disease, month)
