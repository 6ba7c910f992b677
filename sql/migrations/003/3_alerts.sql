-- One row per assessment and series. A month that an earlier release assessed gets its rows `afterwards`.
-- `levels` has those that its cases gave it in the last twelve months:
-- -1 unknown, 0 normal, 1 raised, 2 alert, 3 epidemic.
create table history.alerts (
    assessment_id integer not null,
    afterwards boolean not null,
    region varchar not null,
    disease varchar not null,
    cases double,
    nowcast double,
    usual double,
    usual_low double,
    usual_high double,
    usual_since date,
    step varchar,
    alert_limit double,
    level varchar,
    reason varchar,
    high_year boolean not null,
    episode varchar,
    episode_start date,
    note varchar,
    rank integer,
    chance_next double,
    levels tinyint[] not null
);
