select distinct model, reference_date from hub_forecasts order by model, reference_date
