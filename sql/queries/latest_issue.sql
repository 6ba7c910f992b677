select version, issued_at, data_key, settings_key
from history.issues
where origin = ?
order by version desc
limit 1
