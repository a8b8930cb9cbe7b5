"""Editing hosts' settings files, and Vlk's command lines in them."""
