create table history.model_settings (
    settings_key varchar not null,
    settings json not null
);

-- One row per attempt to forecast one series from one origin with one model.
create table history.fits (
    fit_id bigint not null,
    run_id integer not null,
    region varchar not null,
    disease varchar not null,
    model varchar not null,
    origin date not null,
    last_observed date not null,
    settings_key varchar not null,
    data_key varchar not null,
    status varchar not null,
    message varchar,
    choice_key varchar,
    choice json,
    diagnostics json,
    -- Theil's U and MASE compare with a naive forecast, and need what was known at the origin.
    last_count double not null,
    naive_error double
);

create table history.forecasts (
    fit_id bigint not null,
    horizon tinyint not null,
    quantiles double[] not null
);

-- Kept for the members too, so that an ensemble can be explained without fitting them again.
create table history.contributions (
    fit_id bigint not null,
    driver varchar not null,
    kind varchar not null,
    by_horizon double[] not null
);

-- A month's fits become issued together, in one transaction, once all of them exist.
create table history.issues (
    origin date not null,
    version integer not null,
    run_id integer not null,
    issued_at timestamptz not null,
    data_key varchar not null,
    settings_key varchar not null
);

create table history.issued_fits (
    fit_id bigint not null,
    version integer not null
);
