-- Twice the mean pinball loss. With e = observed - quantile, the loss is |e| / 2 + (level - 1/2) e;
-- the levels are symmetric, so the observation drops out of the second term's sum.
create or replace macro weighted_interval_score(observed, quantiles) as (
    list_sum(list_transform(quantiles, lambda value: abs(observed - value)))
    + list_sum(quantiles)
    - 2 * list_inner_product(quantiles, quantile_levels())
) / 23;

comment on macro weighted_interval_score is 'The weighted interval score of 23 quantiles; lower is better.';
