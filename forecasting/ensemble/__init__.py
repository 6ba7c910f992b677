"""Combines the members, by how they did at earlier origins."""
