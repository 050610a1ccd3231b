"""What a config can ask of Windows, and where in the registry that lives."""
