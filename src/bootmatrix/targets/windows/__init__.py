"""Applying a config to a Windows host, restarting it, and giving it back its own settings."""
