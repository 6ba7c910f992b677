create or replace view alerts as
with shown as (
    from history.alerts inner join assessments using (assessment_id) where shown
)

select
    region,
    disease,
    origin as month,
    cases,
    usual,
    usual_low,
    usual_high,
    level,
    reason,
    episode,
    episode_start,
    rank,
    chance_next,
    issued and not afterwards as issued,
    version,
    nowcast,
    alert_limit,
    high_year,
    usual_since,
    note,
    outdated
from history.renamed('shown', history.load_at('infinity'));

comment on view alerts is
    'One row per region, disease and month that a run or a backtest has judged, from what was known on its run day: the latest issued version, else the latest retrospective one.';
comment on column alerts.cases is 'The month''s cases as they then stood. NULL if late or apparently not reported.';
comment on column alerts.usual is 'The median of the endemic channel, in cases. NULL with under three years of counts for this month of the year.';
comment on column alerts.usual_low is 'The lower end of the usual range.';
comment on column alerts.usual_high is 'The upper end of the usual range.';
comment on column alerts.level is 'normal, raised, alert or epidemic. NULL if it cannot be told; `reason` says why.';
comment on column alerts.reason is
    'What gives the level: watch_list, first_cases, long_absent, above_usual, rapid_rise, threshold, deaths or widespread. Why there is none: no_count, incomplete or short_history. NULL if normal.';
comment on column alerts.episode is 'new, growing, continuing, known (explained in the settings) or over. Otherwise NULL.';
comment on column alerts.episode_start is 'The episode''s first month on alert.';
comment on column alerts.rank is 'Within the month, 1 is the most pressing series, totals included. NULL unless it is raised or above, or has a high year.';
comment on column alerts.chance_next is
    'The chance that its cases put it on alert in any of the next three months, from the ensemble''s paths. NULL without a limit, or a forecast of three months.';
comment on column alerts.nowcast is 'What `cases` will probably come to, where more reports are expected; the level then rests on this. Otherwise NULL.';
comment on column alerts.alert_limit is 'The most cases that would not have put it on alert.';
comment on column alerts.high_year is 'Whether the cases since January are far above usual, and this month is above its median. It changes no level.';
comment on column alerts.usual_since is 'The month in which reporting began or made a lasting step, if that cuts the history. Earlier counts are not taken as usual.';
comment on column alerts.note is 'The department''s explanation, while the episode is `known`.';
