-- One row per version of a forecast that someone else has made, under the names that their file uses.
create table history.submissions (
    source varchar not null,
    location varchar not null,
    target varchar not null,
    origin date not null,
    horizon integer not null,
    quantiles double[] not null,
    withdrawn boolean not null,
    load_id integer not null
);
