class ReportError(Exception):
    """A bulletin could not be made or sent. The message is written for the operator."""
