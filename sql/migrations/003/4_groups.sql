-- Cases by age and sex. They are kept once, by month, for each of the sources' own series. `member` is the
-- digest of that series' names, as in history.series, so a renaming or a new total stores none of them again.
-- `age_group` or `sex` is empty where the source does not break its cases down by it.
create table history.case_groups (
    member bigint not null,
    month date not null,
    age_group varchar not null,
    sex varchar not null,
    cases bigint,
    deaths bigint,
    population double,
    withdrawn boolean not null,
    load_id integer not null
);

-- The months, from `since` to before `until`, in which a series holds a member's cases. NULL is no end.
-- Members of one source and disease share a `scheme` of groups.
create table history.holdings (
    region varchar not null,
    disease varchar not null,
    member bigint not null,
    since date not null,
    until date,
    scheme varchar not null,
    withdrawn boolean not null,
    load_id integer not null
);

-- A scheme's groups, each with the months in which it is in use, so that no row means no case.
create table history.groups (
    scheme varchar not null,
    age_group varchar not null,
    sex varchar not null,
    age_from double,
    since date not null,
    until date,
    withdrawn boolean not null,
    load_id integer not null
);

-- What a source of population gives, under its own names and groups.
create table private.group_residents (
    region varchar not null,
    age_group varchar not null,
    sex varchar not null,
    month date not null,
    population double,
    source varchar not null,
    withdrawn boolean not null,
    load_id integer not null
);

-- The same for each region, and for the groups that the cases have. A figure holds until the next.
create table history.group_population (
    region varchar not null,
    age_group varchar not null,
    sex varchar not null,
    month date not null,
    population double,
    withdrawn boolean not null,
    load_id integer not null
);
