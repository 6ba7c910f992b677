class WarehouseError(Exception):
    """The store or the published copy could not be used. The message is written for the operator."""
