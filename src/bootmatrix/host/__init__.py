"""A machine apart from any operating system: its shell, claim, power and console."""
