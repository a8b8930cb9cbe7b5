"""All that an agent is told."""
