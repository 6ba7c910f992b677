-- Cast from decimals, so that `quantile = 0.35` matches.
create or replace macro quantile_levels() as [
    0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5,
    0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.975, 0.99
]::double[];

comment on macro quantile_levels is 'The 23 levels of every forecast, as a list.';
