alter table history.delivery_events add column channel varchar default 'mail';
alter table history.delivery_events add column settings_key varchar;  -- a digest of an output's settings

-- What each DHIS2 server holds of ours. It mirrors the server, so its rows are replaced.
create table private.dhis2_values (
    server varchar not null,
    element varchar not null,
    unit varchar not null,
    month date not null,
    value double,  -- NULL if it has none
    origin date not null,  -- of the issue that the value is from
    in_doubt boolean not null  -- a change was sent, and the answer is not known
);
