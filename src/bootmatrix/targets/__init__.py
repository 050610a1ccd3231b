"""How each operating system is surveyed, observed, restarted and sent home."""
