insert into history.model_settings
select settings_key, settings
from (select unnest($keys) as settings_key, unnest($settings) as settings) as given
anti join history.model_settings using (settings_key)
