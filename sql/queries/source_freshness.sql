select
    source,
    arg_max(status, loaded_at) as status,
    arg_max_null(message, loaded_at) as message,
    max(loaded_at) filter (status <> 'failed') as read_at,
    max(loaded_at) filter (status = 'loaded') as changed_at,
    strftime(arg_max(last_month, loaded_at), '%Y-%m') as last_month
from loads
group by source
