create or replace macro assessment_as_of(reported, moment) as (
    select assessment_id
    from history.assessments
    inner join history.runs using (run_id)
    left join history.issues using (origin, version)
    where origin = reported and coalesce(issued_at, started_at) <= cast(moment as timestamptz)
    order by version desc nulls last, assessment_id desc
    limit 1
);

comment on macro assessment_as_of is 'The assessment_id of a month''s signals as they stood at a moment.';
