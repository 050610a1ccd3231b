"""What presets and `attribute` come to on one host, worked out from its state."""
