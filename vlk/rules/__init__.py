"""Pure decisions: legal moves, the loop rule, importance, beliefs and notices."""
