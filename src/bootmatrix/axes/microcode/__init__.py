"""CPU microcode: where it comes from, what a host would load, and the image that loads it."""
