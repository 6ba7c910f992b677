-- A hub scores against every row, so counts that are incomplete or not believed stay out.
copy (
    select last_day(month) as target_end_date, target, as_text(region) as location, cases as observation
    from cases
    inner join hub_targets using (disease)
    where status = 'reported'
    order by target, location, target_end_date
) to $path
