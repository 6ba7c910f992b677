-- One row each time a month's signals are worked out: once per issued version, and, for a month that was
-- never issued (version is NULL), whenever the result differs from the last.
create table history.assessments (
    assessment_id integer not null,
    run_id integer not null,
    origin date not null,
    version integer,
    result_key varchar not null,
    settings json not null
);

create table history.signals (
    assessment_id integer not null,
    region varchar not null,
    disease varchar not null,
    method varchar not null,
    observed double,
    expected double,
    upper double,
    status varchar not null,
    score double not null
);

create table history.thresholds (
    assessment_id integer not null,
    region varchar not null,
    disease varchar not null,
    horizon integer not null,
    method varchar not null,
    threshold double not null,
    chance double not null
);

create table history.driver_skill (
    assessment_id integer not null,
    disease varchar not null,
    driver varchar,
    origins integer not null,
    forecasts integer not null,
    improvement double,
    p_value double,
    helped boolean
);
