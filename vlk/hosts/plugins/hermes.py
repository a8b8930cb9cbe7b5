"""Vlk's plugin for Hermes. It forwards events to Vlk's hook and passes on what the hook has to say."""

COMMAND = ["vlk-core", "hook", "hermes"]
