"""Counting an agent's tries at a failure."""
