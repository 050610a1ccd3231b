"""How the sweeps in a results folder stand, told from their files alone."""
