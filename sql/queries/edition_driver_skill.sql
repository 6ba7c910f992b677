select '' as region, '' as disease, true as helped where false and $month is not null and $as_of is not null
