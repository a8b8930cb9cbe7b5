"""Sharing knowledge through PostgreSQL."""
