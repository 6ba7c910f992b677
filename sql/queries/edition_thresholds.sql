select '' as region, '' as disease, current_date as month, 0.0 as threshold, 0.0 as chance where false and $month is not null and $as_of is not null
