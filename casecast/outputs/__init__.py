"""Where each issued month also goes: a DHIS2 server, or a folder."""
