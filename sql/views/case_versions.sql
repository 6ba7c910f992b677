create or replace view case_versions as
with versions as (
    select
        region, disease, month, withdrawn, source, run_id, known_at, load_id,
        case when not withdrawn then cases end as cases,
        case when not withdrawn then deaths end as deaths
    from history.cases
)

select
    region,
    disease,
    month,
    row_number() over earlier as version,
    cases,
    lag(cases) over earlier as previous_cases,
    deaths,
    withdrawn,
    source,
    run_id,
    known_at,
    load_id
from versions
window earlier as (partition by region, disease, month order by load_id);

comment on view case_versions is 'One row per version of a region, disease and month. A count was revised where `version` > 1 and `cases` is distinct from `previous_cases`.';
comment on column case_versions.version is '1 when first loaded, then one more for each change to what its source says.';
comment on column case_versions.cases is 'Cases in this version; NULL if withdrawn.';
comment on column case_versions.previous_cases is 'Cases in the version before.';
comment on column case_versions.deaths is 'Deaths in this version; NULL if withdrawn.';
comment on column case_versions.withdrawn is 'True if the source no longer had this month.';
