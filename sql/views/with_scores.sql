-- The rows of a table with `quantiles`, their ranges and the `outcome`, with their scores.
create or replace macro history.with_scores(name) as table
select
    *,
    outcome - median as error,
    -- Rounding can take a perfect score below zero.
    greatest(weighted_interval_score(outcome, quantiles), 0) as wis,
    greatest(weighted_interval_score(ln(1 + outcome), list_transform(quantiles, lambda q: ln(1 + q))), 0) as log_wis,
    outcome between lower50 and upper50 as in50,
    outcome between lower80 and upper80 as in80,
    outcome between lower95 and upper95 as in95
from query_table(name);
