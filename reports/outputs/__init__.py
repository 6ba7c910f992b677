"""A bulletin's numbers as tables, for programs and for spreadsheets."""
