-- The ledger of mail and outputs, and what each audience has heard.

-- name: approve_bulletin
insert into history.approvals values ($origin, $version, $audience, $digest, $run_id)

-- name: audience_editions
-- One row per edition before the month that reached the audience, oldest first. Before the audience's own
-- first bulletin, those that reached any other stand in, so that a newcomer is not told of the past.
with contacts as (
    select origin, version, audience, run_id, status = 'sent' as reached
    from history.delivery_events
    where channel = 'mail'
    union all
    select origin, version, audience, run_id, handed_over from history.bulletins
),

joined as (
    select coalesce(min(origin), $month) as since from contacts where audience in $names
),

reached as (
    select origin, version, bool_or(coalesce(audience in $names, true)) as own, min(run_id) as reached_in
    from contacts, joined
    where reached and (audience in $names or origin < since)
    group by origin, version
)

select
    origin,
    version,
    issues.load_id,
    own,
    reached_in,
    exists (
        from history.bulletins
        where
            bulletins.origin = issues.origin and bulletins.version = issues.version
            and audience is not null and bulletins.run_id <= reached_in
    ) as had_late_reports
from history.issues
inner join reached using (origin, version)
where origin < $month and issues.run_id <= $run
order by origin, version

-- name: audience_heard
-- One row per count that the editions told as a signal, and per other count that they judged after $since.
with editions as (
    select
        unnest($origins::date[]) as origin,
        unnest($versions::integer[]) as version,
        unnest($runs::integer[]) as reached_in
),

-- A correction takes the place of what the earlier versions said of its month.
told as (
    from editions
    inner join history.assessments using (origin, version)
    qualify version = max(version) over (partition by origin)
),

issued_alerts as (
    from told
    inner join history.alerts using (assessment_id)
    where not afterwards
),

judged as (
    select
        region,
        disease,
        origin as month,
        cases,
        coalesce(episode in ('new', 'growing', 'continuing', 'known'), false) as signal,
        level::varchar as level,
        reason::varchar as reason,
        load_id
    from issued_alerts
    union all
    -- The bulletins of schemas 1 and 2 told signals.
    select
        region,
        disease,
        origin as month,
        if(method = 'farrington', observed, null) as cases,
        status in ('new', 'ongoing') and method <> 'disruption' as signal,
        'alert' as level,
        method as reason,
        load_id
    from told
    inner join history.signals using (assessment_id)
    where assessment_id not in (select assessment_id from issued_alerts)
    union all
    select region, disease, month, cases, true, 'alert', method, load_id
    from editions
    inner join (select origin, version, load_id from history.issues) as issues using (origin, version)
    inner join history.late_reports using (origin, version)
    where audience in $names and run_id <= reached_in
)

select
    region,
    disease,
    month,
    coalesce(max(cases), 0) as cases,
    bool_or(signal) as signal,
    arg_max(level, list_position(['normal', 'raised', 'alert', 'epidemic'], level)) filter (signal) as level,
    any_value(reason order by reason <> 'deaths') filter (signal) as reason
from history.renamed('judged', $load)
group by region, disease, month
having bool_or(signal) or month > $since
order by month

-- name: bulletin_approvals
select run_id
from history.approvals
where origin = $origin and version = $version and audience = $audience and digest = $digest

-- name: delivery_events
select distinct strftime(origin, '%Y-%m') as month, version, audience, recipient_id, status
from history.delivery_events

-- name: dhis2_values
select element, unit, month, value, origin, in_doubt
from private.dhis2_values
where server = $server and month >= $since

-- name: forget_dhis2_values
delete from private.dhis2_values
where (server, element, unit, month) in (select (server, element, unit, month::date) from replaced)

-- name: first_months
-- The first month that was issued, with its load, and the newest month of the first load of cases.
select
    first(origin order by origin, version) as origin,
    first(load_id order by origin, version) as load_id,
    (select max(month) from history.cases where load_id = (select min(load_id) from history.cases)) as month
from history.issues
where run_id <= $run

-- name: last_mailed_month
-- A month in the future can only come from a mistyped year, and must not hold back the real ones.
select max(month) from deliveries where channel = 'mail' and status in ('sent', 'unknown') and month <= current_date

-- name: mailed_seats
-- One row per audience and address, with the editions that may have reached it, oldest first.
select audience, address, list(concat(month, ' ', version) order by month, version) as editions
from deliveries
inner join private.recipients using (recipient_id)
where status in ('sent', 'unknown')
group by audience, address
order by max(event_id) desc

-- name: month_deliveries
select version, audience, address, status, message, reply, recorded_at, run_id
from deliveries
join private.recipients using (recipient_id)
left join private.server_replies using (event_id)
where month = $month
order by audience, address, version

-- name: output_deliveries
-- For each output and each month since $since that it has met: its last event, at the newest version or before.
select audience, origin, version, newest, channel, status, message, settings_key, recorded_at, run_id
from history.delivery_events
inner join (select origin, max(version) as newest from history.issues group by origin) as issues using (origin)
where origin >= $since and channel <> 'mail'
qualify event_id = max(event_id) over (partition by audience, origin)
order by audience, origin desc

-- name: record_bulletin
insert into history.bulletins
select $origin::date, $version::integer, $audience::varchar, $handed_over::boolean, $run_id::integer
where not exists (
    from history.bulletins
    where origin = $origin and version = $version and audience = $audience and handed_over = $handed_over
)

-- name: record_delivery
insert into history.delivery_events
select coalesce(max(event_id), 0) + 1, $run_id, $origin, $version, $audience, $recipient_id, $status, $message, now(), $channel, $settings_key
from history.delivery_events
returning event_id

-- name: record_late_reports
insert into history.late_reports by name
select *, $run_id::integer as run_id
from (
    select
        $origin::date as origin,
        $version::integer as version,
        $audience::varchar as audience,
        unnest($regions::varchar[]) as region,
        unnest($diseases::varchar[]) as disease,
        unnest($months::date[]) as month,
        unnest($methods::varchar[]) as method,
        unnest($cases::double[]) as cases
)
anti join history.late_reports using (origin, version, audience, region, disease, month)

-- name: register_recipient
insert or ignore into private.recipients values ($recipient_id, $address)

-- name: salted_recipient_id
select left(sha256(salt || $address), 12) from private.salt

-- name: unnamed_deliveries
-- Mail that may have left, to recipients whose addresses the store does not have.
select month, version, audience, count(*) filter (status = 'sent') as sent
from deliveries
anti join private.recipients using (recipient_id)
where channel = 'mail' and status in ('sent', 'unknown') and not list_contains($receipted::varchar[], recipient_id)
group by month, version, audience

-- name: used_recipient_id
-- An address keeps its id even where the salt that made it is lost.
select arg_max(recipient_id, event_id)
from private.recipients
inner join history.delivery_events using (recipient_id)
where address = $address
