-- The audiences for which a bulletin of the edition has been written.
select distinct audience
from history.bulletins
where origin = $month and version = $version and audience is not null
