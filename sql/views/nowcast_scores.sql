create or replace view nowcast_scores as
select
    region,
    disease,
    horizon,
    count(*) as n,
    avg(error) as me,
    avg(log_wis) as log_wis,
    sum(log_wis) / nullif(sum(reported_log_wis), 0) as relative_log_wis,
    avg(in80::integer) as coverage80,
    avg(in95::integer) as coverage95
from nowcast_errors
group by region, disease, horizon;

comment on view nowcast_scores is 'One row per region, disease and horizon, over all its scored nowcasts.';
comment on column nowcast_scores.horizon is '0 for the origin, -1 for the month before it, and so on.';
comment on column nowcast_scores.n is 'The number of nowcasts scored.';
comment on column nowcast_scores.me is 'Mean error, in cases; positive if the nowcasts were too low.';
comment on column nowcast_scores.log_wis is 'Mean weighted interval score of log(1 + cases).';
comment on column nowcast_scores.relative_log_wis is 'Log WIS over that of the counts as reported; below 1 is better.';
