"""Vlk, a memory for coding agents. The names in `__all__` are the public Python API; the rest is internal."""

__version__ = "0.1.0"
