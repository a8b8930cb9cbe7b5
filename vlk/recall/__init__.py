"""Search, and the four stages of recall."""
