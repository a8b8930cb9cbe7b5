"""Install, uninstall and doctor, for any host."""
