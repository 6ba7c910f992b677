"""Sources in, monthly observations out."""
