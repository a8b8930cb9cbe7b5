"""Editors that change one value in a configuration file and leave every other byte as it was."""
