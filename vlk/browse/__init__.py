"""Looking into the memory. Nothing here writes."""
