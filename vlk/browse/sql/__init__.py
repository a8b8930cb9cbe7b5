"""What people read. A `project` of None means every project."""
