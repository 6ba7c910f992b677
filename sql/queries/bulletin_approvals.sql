select run_id
from history.approvals
where origin = $origin and version = $version and audience = $audience and digest = $digest
