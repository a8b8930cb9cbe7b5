"""Taking in what hosts report: events, steps, the spool and transcripts."""
