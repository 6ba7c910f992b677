select table_name, list(column_name order by column_index)
from duckdb_columns()
where schema_name = 'history'
group by table_name
order by table_name
