create or replace view model_fits as
with issued as (
    select fit_id, max(version) as version
    from history.issued_fits
    group by fit_id
)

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
    -- A failure is not a forecast, so an issued one does not hide a later success.
    row_number() over (
        partition by region, disease, model, origin
        order by case when status = 'ok' then version end desc nulls last, fit_id desc
    ) = 1 as shown,
    settings,
    choice,
    diagnostics
from history.fits
inner join history.model_settings using (settings_key)
left join issued using (fit_id);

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
