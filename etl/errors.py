class SourceError(Exception):
    """A source could not be loaded. The message is written for the operator."""
