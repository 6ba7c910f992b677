-- Versions are ordered by their load's number, which a wrong clock cannot upset. In schema 1 each load
-- had a time of its own, later than the last one's.
create table history.numbered as
select *, (row_number() over (order by loaded_at))::integer as load_id
from history.loads
order by load_id;
drop table history.loads;
alter table history.numbered rename to loads;

alter table history.drivers add column load_id integer;
update history.drivers set load_id = loads.load_id from history.loads where loads.loaded_at = drivers.known_at;

alter table history.daily_drivers add column load_id integer;
update history.daily_drivers set load_id = loads.load_id from history.loads where loads.loaded_at = daily_drivers.known_at;

alter table history.population add column load_id integer;
update history.population set load_id = loads.load_id from history.loads where loads.loaded_at = population.known_at;

alter table history.issues add column load_id integer;
update history.issues set load_id = (
    select coalesce(max(load_id), 0) from history.loads
    where loads.run_id <= issues.run_id and loads.loaded_at <= issues.issued_at
);

-- A fit without a revision is kept and shown, but not built on.
alter table history.fits add column revision varchar;
alter table history.fits add column series_key varchar;
alter table history.fits add column load_id integer;
update history.fits set load_id = (
    select coalesce(max(load_id), 0) from history.loads where loads.run_id <= fits.run_id
);

-- The runs at whose end the analysts' copy was replaced.
create table private.publications (run_id integer not null);
insert into private.publications
select run_id from history.runs where command in ('run', 'backtest', 'publish') and status = 'succeeded';
