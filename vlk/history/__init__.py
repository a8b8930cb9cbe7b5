"""The hosts' past sessions."""
