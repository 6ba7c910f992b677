copy (
    select last_day(month) as target_end_date, as_text(disease) as target, as_text(region) as location, cases as observation
    from cases
    where cases is not null
    order by target, location, target_end_date
) to $path
