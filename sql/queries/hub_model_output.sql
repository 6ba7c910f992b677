copy (
    select
        reference_date,
        target,
        horizon,
        location,
        target_end_date,
        'quantile' as output_type,
        unnest(quantile_levels()) as output_type_id,
        unnest(quantiles) as value
    from hub_forecasts
    where model = $model and reference_date = $reference_date
) to $path
