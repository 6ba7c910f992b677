insert into history.approvals values ($origin, $version, $audience, $digest, $run_id)
