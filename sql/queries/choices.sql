select distinct region, disease, model, choice_key, choice
from history.fits
where origin >= $since and choice_key is not null and list_contains($keys, settings_key)
