select
    views.view_name as view,
    views.comment as grain,
    columns.column_name as name,
    replace(columns.data_type, 'TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ') as type,
    columns.comment as meaning
from duckdb_views() as views
join duckdb_columns() as columns on columns.table_oid = views.view_oid
where views.schema_name = 'main' and not views.internal
order by views.view_name, columns.column_index
