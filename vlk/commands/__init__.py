"""From a shell line to its programs, folder, edits and check. Pure."""
