create or replace view model_fits as
select
    fit_id,
    run_id,
    region,
    disease,
    model,
    origin,
    last_observed,
    status,
    message,
    version is not null as issued,
    version,
    shown,
    settings,
    choice,
    diagnostics,
    outdated,
    revision,
    load_id,
    coalesce((diagnostics ->> 'came_late')::boolean, false) as came_late
from history.fits_at(history.load_at('infinity'), (select max(run_id) from history.runs))
inner join history.model_settings using (settings_key);

comment on view model_fits is 'One row per attempt to forecast a series from an origin with a model.';
comment on column model_fits.fit_id is 'Identifies the fit.';
comment on column model_fits.status is 'ok, skipped (the model does not suit the series) or failed.';
comment on column model_fits.message is 'Why the fit was skipped or failed.';
comment on column model_fits.shown is
    'True for the fit behind the forecast views: the latest issued one, else the latest retrospective one.';
comment on column model_fits.settings is 'The model''s settings, as JSON.';
comment on column model_fits.choice is
    'What the search chose, as JSON: orders, features, hyperparameters; for the ensemble, its weights by horizon.';
comment on column model_fits.diagnostics is 'Tests and information criteria of the fit, as JSON.';
comment on column model_fits.revision is 'A digest of the model''s code; NULL for fits made by casecast 0.1.';
comment on column model_fits.came_late is 'True for someone else''s forecast that was loaded after its run day, and so may have seen its outcome.';
comment on column model_fits.load_id is 'The last load that the fit could see.';

-- In a ranking, forecasts that came late stand apart from those of the same source that came in time.
create or replace macro history.ranked_as(model, fit) as
case
    when fit in (select fit_id from history.fits where (diagnostics ->> 'came_late') = 'true') then model || ' (late)'
    else model
end;
