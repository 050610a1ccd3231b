"""Windows' switches, their registry values, and the proof that it obeyed them."""
