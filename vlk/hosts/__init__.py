"""One adapter for each host: its hook and its installation."""
