"""Erasing on request."""
