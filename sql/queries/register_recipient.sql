insert or replace into private.recipients
select left(sha256(salt || $1), 12), $1 from private.salt
returning recipient_id
