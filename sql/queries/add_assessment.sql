insert into history.assessments
select coalesce(max(assessment_id), 0) + 1, $run_id, $origin, $version, $result_key, $settings
from history.assessments
returning assessment_id
