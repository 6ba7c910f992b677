"""Claims in a reader's language. Nothing here sees the data or decides what is told."""
