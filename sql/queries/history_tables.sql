select table_name from duckdb_tables() where schema_name = 'history' order by table_name
