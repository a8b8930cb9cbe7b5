"""Entries and their sessions: the state machine, importance and the search index."""
