"""Correcting the memory by hand."""
