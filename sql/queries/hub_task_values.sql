-- One row: for each task id, the list of its values.
select list_sort(list(distinct columns(* exclude (model, quantiles)))) as "\0" from hub_forecasts
