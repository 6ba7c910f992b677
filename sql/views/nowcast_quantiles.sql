create or replace view nowcast_quantiles as
select
    region,
    disease,
    origin,
    horizon,
    month,
    unnest(quantile_levels()) as quantile,
    unnest(quantiles) as value,
    reported,
    issued
from nowcast_versions
where shown;

comment on view nowcast_quantiles is
    'One row per region, disease, origin, horizon and quantile. Where nothing more is expected, each quantile is the count.';
comment on column nowcast_quantiles.horizon is '0 for the origin, -1 for the month before it, and so on.';
comment on column nowcast_quantiles.value is 'The final count at that level, in cases.';
