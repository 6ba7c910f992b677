"""What is true and worth telling, as typed values. Nothing here knows a language."""
