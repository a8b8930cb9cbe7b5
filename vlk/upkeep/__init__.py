"""The consolidation cycle."""
