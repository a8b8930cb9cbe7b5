"""Sharing with no server, through a file in the repository."""
