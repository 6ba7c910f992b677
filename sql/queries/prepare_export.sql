-- A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
create temporary macro as_text(cell) as regexp_replace(cell, '^([=+\-@\t\r])', '''\1');
