-- One row per event in the life of one recipient's copy of a bulletin; the last event is its state.
create table history.delivery_events (
    event_id bigint not null,
    run_id integer not null,
    origin date not null,
    version integer not null,
    audience varchar not null,
    recipient_id varchar not null,
    status varchar not null,
    message varchar,
    recorded_at timestamptz not null
);

create table history.approvals (
    origin date not null,
    version integer not null,
    audience varchar not null,
    digest varchar not null,  -- of the content, so that a bulletin edited afterwards needs approving again
    run_id integer not null
);

-- Without the salt, a guessed address cannot be checked against the published ids.
create table private.salt as select uuid()::varchar as salt;

create table private.recipients (
    recipient_id varchar primary key,
    address varchar not null
);

-- A mail server's refusals quote addresses.
create table private.server_replies (
    event_id bigint not null,
    reply varchar not null
);
