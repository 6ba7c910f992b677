"""Bulletins as mail."""
