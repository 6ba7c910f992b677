select coalesce(max(fit_id), 0) + 1 from history.fits
