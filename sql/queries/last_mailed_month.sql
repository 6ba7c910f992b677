-- A month in the future can only come from a mistyped year, and must not hold back the real ones.
select max(month) from deliveries where status in ('sent', 'unknown') and month <= current_date
