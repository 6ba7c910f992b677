"""Clients of public data services."""

# The value of `service` in [[sources]], and the subclass of etl.source.Source that it names, as "module:Class".
SERVICES: dict[str, str] = {}
