"""Frames in, PDF and mail out."""
