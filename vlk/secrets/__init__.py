"""Redaction: what keeps a secret off the disk. Pure."""
