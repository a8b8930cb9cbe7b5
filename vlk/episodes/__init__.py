"""Observations that are stored exactly as given."""
