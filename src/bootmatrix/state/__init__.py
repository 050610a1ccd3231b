"""What a host is really running, and whether that fits its config."""
