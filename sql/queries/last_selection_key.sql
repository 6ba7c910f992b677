select arg_max(selection_key, loaded_at) as selection_key
from history.loads
where source = $source and status <> 'failed'
