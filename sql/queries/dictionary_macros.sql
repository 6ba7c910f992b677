select function_name || '(' || array_to_string(parameters, ', ') || ')' as call, comment as meaning
from duckdb_functions()
where database_name = current_database() and schema_name = 'main' and not internal
order by function_name
