"""Pure: one parser for each host's transcript."""
