copy (
    select reference_date, target, horizon, location, target_end_date, output_type, output_type_id, value
    from hub_forecasts
    where model = $model and reference_date = $reference_date
) to $path
