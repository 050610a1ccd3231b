"""The kernel that a config boots."""
