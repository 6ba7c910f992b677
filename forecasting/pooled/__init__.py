"""What the models that learn from all series at once have in common."""
