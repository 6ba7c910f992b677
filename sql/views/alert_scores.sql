-- One row per month in `alerts` that has a level, with what came before and after it.
create or replace macro history.alert_outcomes() as table
with judged as (
    select
        region, disease, month, level, episode, episode_start, chance_next, alert_limit, reason,
        level in ('alert', 'epidemic') as on_alert
    from alerts
    where level is not null and not outdated
),

framed as (
    select
        *,
        bool_or(on_alert) over next_month as still_on_alert,
        case when count(*) over next_three = 3 then bool_or(on_alert) over next_three end as alert_followed,
        bool_or(level = 'epidemic') over (partition by region, disease, episode_start) as epidemic,
        count(chance_next) over last_three = 3 as could_be_warned,
        datediff('month', min(month) filter (chance_next >= 0.5 and not on_alert) over last_three, month) as notice
    from judged
    window
        series as (partition by region, disease order by month),
        next_month as (series range between interval 1 month following and interval 1 month following),
        next_three as (series range between interval 1 month following and interval 3 months following),
        last_three as (series range between interval 3 months preceding and interval 1 month preceding)
)

select
    framed.*,
    reason <> 'deaths' and reason <> 'widespread' and cases.settled and cases.cases <= alert_limit as withdrawn
from framed
left join cases using (region, disease, month);

create or replace view alert_scores as
with outcomes as (
    select
        *,
        episode = 'new' as began,
        not on_alert and chance_next is not null and alert_followed is not null as checked
    from history.alert_outcomes()
)

select
    disease,
    count(*) as months,
    count(*) filter (on_alert) as months_on_alert,
    count(*) filter (began) as alerts,
    count(*) filter (began and still_on_alert) as lasted,
    count(*) filter (began and not still_on_alert) as passed,
    count(*) filter (began and epidemic) as epidemics,
    count(*) filter (began and withdrawn) as withdrawn,
    count(*) filter (checked and chance_next >= 0.5) as warnings,
    count(*) filter (checked and chance_next >= 0.5 and alert_followed) as warnings_right,
    count(*) filter (began and could_be_warned) as alerts_checked,
    count(notice) filter (began and could_be_warned) as alerts_warned,
    avg(notice) filter (began and could_be_warned) as months_notice,
    avg((chance_next - alert_followed::integer) ** 2) filter (checked) as brier
from outcomes
group by disease;

comment on view alert_scores is 'One row per disease: how the alerts and early warnings in `alerts` turned out, over all its regions and their totals.';
comment on column alert_scores.months is 'Months with a level, counted once for each region.';
comment on column alert_scores.months_on_alert is 'Those at alert or epidemic.';
comment on column alert_scores.alerts is 'Episodes that began in them.';
comment on column alert_scores.lasted is 'Of the alerts, those still on alert a month later.';
comment on column alert_scores.passed is 'Of the alerts, those no longer on alert a month later.';
comment on column alert_scores.epidemics is 'Of the alerts, those that were or became an epidemic.';
comment on column alert_scores.withdrawn is 'Of the alerts, those whose count settled at or below its limit.';
comment on column alert_scores.warnings is 'Months not on alert with a `chance_next` of 50% or more, whose next three months have been judged.';
comment on column alert_scores.warnings_right is 'Of the warnings, those that an alert followed within three months.';
comment on column alert_scores.alerts_checked is 'Of the alerts, those with a level and a `chance_next` in each of the three months before.';
comment on column alert_scores.alerts_warned is 'Of those, the ones that had a warning.';
comment on column alert_scores.months_notice is 'For those, the mean months from the first warning to the alert, from 1 to 3.';
comment on column alert_scores.brier is 'Mean squared error of `chance_next` in the months not on alert, from 0 to 1; lower is better.';
