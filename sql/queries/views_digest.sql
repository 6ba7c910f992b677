create view if not exists private.views_made_from as select '' as digest;
select digest from private.views_made_from;
