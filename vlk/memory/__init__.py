"""The use cases. Server, hook, commands and the Python API all run this code."""
