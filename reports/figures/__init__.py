"""The numbers behind a bulletin, from the facts that its audience may see."""
