"""The places that have microcode packages, and how each says what it has."""
