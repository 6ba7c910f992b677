create table history.runs (
    run_id integer not null,
    command varchar not null,
    started_at timestamptz not null,
    finished_at timestamptz,
    status varchar not null,
    message varchar,
    settings json not null,
    release varchar not null
);
