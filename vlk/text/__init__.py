"""Pure text handling: search keys, token estimates, redaction and quoting."""
