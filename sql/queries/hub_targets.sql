-- A hub's target has at most 30 characters. A digest keeps long names apart, and the same in every export.
create temporary table hub_targets as
select
    disease,
    case
        when length(as_text(disease)) <= 30 then as_text(disease)
        else left(as_text(disease), 23) || '_' || left(md5(disease), 6)
    end as target
from (select disease from history.cases union select disease from history.fits) as diseases
