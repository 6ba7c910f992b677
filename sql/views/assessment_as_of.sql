create or replace macro assessment_as_of(reported, moment) as (
    select assessment_id
    from history.assessments
    inner join history.runs using (run_id)
    where
        origin = reported
        and version is not distinct from (
            select max(issues.version)
            from history.issues
            where issues.origin = reported and issues.issued_at <= cast(moment as timestamptz)
        )
        and (version is not null or started_at <= cast(moment as timestamptz))
    order by assessment_id desc
    limit 1
);

comment on macro assessment_as_of is 'The assessment_id of a month''s signals as they stood at a moment.';
