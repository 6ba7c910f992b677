-- One row, which changes with whatever an issued month's bulletins read beyond its load and its run.
-- Rows are only ever added to these tables, so their number stands for their content.
select
    -- After a recovery, the numbers of loads and runs may be given out again.
    (select epoch_us(max(issued_at)) from history.issues where origin = $month) as issued_at,
    (select count(*) from history.assessments where origin <= $month) as assessments,
    (select count(*) from history.nowcast_sets where origin <= $month and version is not null) as nowcasts,
    -- What the audiences have heard.
    (select count(*) from history.delivery_events where origin < $month) as deliveries,
    (select count(*) from history.bulletins where origin < $month) as bulletins,
    (select count(*) from history.late_reports where origin < $month) as late_reports,
    -- The names in the settings and the editor's file are checked against the newest cases.
    (select count(*) from history.cases) as cases
