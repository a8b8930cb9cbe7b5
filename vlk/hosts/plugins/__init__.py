"""The files that `install` copies into hosts that have no command hooks."""
