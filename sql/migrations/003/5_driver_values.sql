-- One row per assessment, series, driver, horizon and span of past months: the driver's mean in those months,
-- its usual mean, and what the difference adds to the pooled models' log(1 + cases).
create table history.driver_values (
    assessment_id integer not null,
    region varchar not null,
    disease varchar not null,
    driver varchar not null,
    horizon integer not null,
    first_month date not null,
    last_month date not null,
    value double not null,
    usual double not null,
    effect double not null
);
