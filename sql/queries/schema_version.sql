-- `history` is copied to the published warehouse; `private` never leaves the store.
create schema if not exists history;
create schema if not exists private;
create table if not exists private.migrations (version integer not null, applied_at timestamptz not null);
select coalesce(max(version), 0) from private.migrations;
