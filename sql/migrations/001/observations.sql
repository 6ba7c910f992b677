-- Rows are only ever added. A key's newest row is its value, unless that row withdraws it.
create table history.cases (
    region varchar not null,
    disease varchar not null,
    month date not null,
    cases bigint,
    deaths bigint,
    population double,
    region_total boolean not null,
    disease_total boolean not null,
    estimated boolean not null,
    flag varchar,
    withdrawn boolean not null,
    source varchar not null,
    run_id integer not null,
    known_at timestamptz not null
);

-- In the two tables of drivers, an empty region stands for every region.
create table history.drivers (
    region varchar not null,
    variable varchar not null,
    month date not null,
    value double not null,
    kind varchar not null,
    unit varchar,
    withdrawn boolean not null,
    source varchar not null,
    run_id integer not null,
    known_at timestamptz not null
);

create table history.daily_drivers (
    region varchar not null,
    variable varchar not null,
    day date not null,
    value double not null,
    withdrawn boolean not null,
    source varchar not null,
    run_id integer not null,
    known_at timestamptz not null
);

create table history.population (
    region varchar not null,
    month date not null,
    population double not null,
    withdrawn boolean not null,
    source varchar not null,
    run_id integer not null,
    known_at timestamptz not null
);

create table history.loads (
    run_id integer not null,
    source varchar not null,
    kind varchar not null,
    status varchar not null,
    rows_changed integer not null,
    last_month date,
    message varchar,
    attribution varchar,
    selection_key varchar,
    loaded_at timestamptz not null
);
