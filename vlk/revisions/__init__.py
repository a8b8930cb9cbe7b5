"""Revising what is believed, and the contradictions that say why."""
