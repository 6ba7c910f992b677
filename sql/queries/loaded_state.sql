-- Differs between any two states of the loads. A store that was restored gives out the same numbers again,
-- and one that was made from the analysts' copy lacks the private rows.
select concat_ws(
    ' ',
    max(load_id),
    epoch_us(arg_max(loaded_at, load_id)),
    (select count(*) from private.finer_counts),
    (select count(*) from private.source_memories)
) as state
from history.loads
