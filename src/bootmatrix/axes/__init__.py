"""The things that a config sets. Each has a module or a folder here."""
