"""The process that a host starts for an event."""
