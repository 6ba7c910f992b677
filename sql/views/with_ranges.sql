-- The rows of a table with `quantiles`, with their median and intervals. The positions are those of quantile_levels().
create or replace macro history.with_ranges(name) as table
select
    *,
    quantiles[12] as median,
    quantiles[7] as lower50,
    quantiles[17] as upper50,
    quantiles[4] as lower80,
    quantiles[20] as upper80,
    quantiles[2] as lower95,
    quantiles[22] as upper95
from query_table(name);
