"""What a config can ask of Windows, where in the registry that lives, and the note of how a host was."""
