"""Putting Vlk into each host's configuration, checking it there, and taking it out again."""
