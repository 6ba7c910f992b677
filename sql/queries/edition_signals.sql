select '' as region, '' as disease, '' as method, 0.0 as upper, '' as status, 0.0 as score where false and $month is not null and $as_of is not null
