"""What an agent or a person wants kept in mind."""
