"""Files as people save them: read cells, find the table, reshape, parse, and hand over observations."""
