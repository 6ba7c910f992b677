select
    source,
    last(status order by loaded_at) = 'failed' as failed,
    last(attribution order by loaded_at) filter (status <> 'failed') as attribution,
    last(kind order by loaded_at) as kind
from loads
where loaded_at <= $as_of
group by source
order by source
