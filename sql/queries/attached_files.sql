select database_name from duckdb_databases() where path is not null
