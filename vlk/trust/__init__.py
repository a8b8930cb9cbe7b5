"""A repository's shared file as someone else's text: reading it, trusting it, and what of it is told."""
