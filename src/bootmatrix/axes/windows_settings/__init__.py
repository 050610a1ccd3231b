"""A config's Windows settings."""
