-- Error texts quote files and servers. This takes out whatever has the shape of a mail address or of
-- a login before a host, and the values in a URL's query, where keys travel.
create or replace temporary macro redact(text) as
regexp_replace(regexp_replace(text, '[^\s<>(]+@[\pL\pN_.-]*[\pL\pN]', '[withheld]', 'g'), '([?&][\w.-]+=)[^\s&]+', '\1[withheld]', 'g')
