-- The store's own make-up.

-- name: attached_files
select database_name from duckdb_databases() where path is not null

-- name: schema_version
-- `history` is copied to the published warehouse; `private` never leaves the store.
create schema if not exists history;
create schema if not exists private;
create table if not exists private.migrations (version integer not null, applied_at timestamptz not null);
select coalesce(max(version), 0) from private.migrations;

-- name: stored_columns
select schema_name || '.' || table_name as table_name, list(column_name order by column_index) as columns
from duckdb_columns()
where database_name = current_database() and table_oid in (select table_oid from duckdb_tables())
group by all

-- name: uncommented_columns
select table_name, column_name
from duckdb_columns()
where database_name = current_database() and schema_name = 'main' and not internal and comment is null

-- name: views_digest
create view if not exists private.views_made_from as select '' as digest;
select digest from private.views_made_from;

-- name: dictionary_columns
select
    views.view_name as view,
    views.comment as grain,
    columns.column_name as name,
    replace(columns.data_type, 'TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ') as type,
    columns.comment as meaning
from duckdb_views() as views
join duckdb_columns() as columns on columns.table_oid = views.view_oid
where views.schema_name = 'main' and not views.internal and not views.temporary
order by views.view_name, columns.column_index

-- name: dictionary_macros
select function_name || '(' || array_to_string(parameters, ', ') || ')' as call, comment as meaning
from duckdb_functions()
where database_name = current_database() and schema_name = 'main' and not internal
order by function_name
