-- Versions are ordered by this time, so it must advance even if the clock is set back.
select greatest(now(), max(loaded_at) + interval 1 microsecond) from history.loads
