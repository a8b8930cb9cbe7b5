"""Is Vlk helping? Counts of what it told, what came of it, and what it cost."""
